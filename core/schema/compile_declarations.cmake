# Compiles the .fbs declarations into one binary schema, embedded as `flatlens::DeclarationsBinarySchema`.
find_program(FLATC flatc REQUIRED)
file(GLOB declarations CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/declarations/*.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/all_bfbs_generated.h
  COMMAND ${FLATC} --no-warnings --cpp --bfbs-gen-embed --bfbs-builtins -o ${generated}
          ${CMAKE_CURRENT_LIST_DIR}/declarations/all.fbs
  DEPENDS ${declarations})
target_sources(core_schema PRIVATE ${generated}/all_bfbs_generated.h)
target_include_directories(core_schema SYSTEM PRIVATE ${generated})
