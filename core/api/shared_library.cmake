# libflatlens: core behind flatlens.h. Its soname changes only if a promise of that header is ever broken.
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
add_library(flatlens_library SHARED $<TARGET_OBJECTS:core_api>)
target_link_libraries(flatlens_library PRIVATE core_api)
target_link_options(flatlens_library PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
target_compile_features(flatlens_library INTERFACE cxx_std_20)
set_target_properties(flatlens_library PROPERTIES OUTPUT_NAME flatlens EXPORT_NAME core VERSION ${PROJECT_VERSION}
                      SOVERSION 0 LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
