# Compiles graph.proto into a library of its own, which the project's warnings do not apply to.
# Only protobuf's own package names the Abseil libraries that newer versions need. Debian 12 comes without it.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf REQUIRED)
endif()
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated_messages)
file(MAKE_DIRECTORY ${generated})
add_custom_command(
  OUTPUT ${generated}/graph.pb.cc ${generated}/graph.pb.h
  COMMAND protobuf::protoc --cpp_out=${generated} -I ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/graph.proto
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/graph.proto)
add_library(graphdef_messages STATIC ${generated}/graph.pb.cc)
target_include_directories(graphdef_messages SYSTEM PUBLIC ${generated})
target_link_libraries(graphdef_messages PUBLIC protobuf::libprotobuf)
target_compile_options(graphdef_messages PRIVATE -w -O1)
target_link_libraries(core_formats PRIVATE graphdef_messages)
add_dependencies(core_formats graphdef_messages)
