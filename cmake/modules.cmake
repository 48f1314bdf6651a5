# Headers are precompiled once per layer. The owner of each is an empty library that others reuse.
function(flatlens_precompiled_headers name)
  cmake_parse_arguments(ARG "" "" "HEADERS;USES;OPTIONS" ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  add_library(${name}_flags INTERFACE)
  target_link_libraries(${name}_flags INTERFACE ${ARG_USES})
  set_target_properties(${name} PROPERTIES FLATLENS_OPTIONS "${ARG_OPTIONS}")
  target_compile_options(${name} PRIVATE ${ARG_OPTIONS})
  target_link_libraries(${name} PRIVATE ${name}_flags)
  list(TRANSFORM ARG_HEADERS REPLACE "(.+)" "<\\1>")
  target_precompile_headers(${name} PRIVATE ${ARG_HEADERS})
endfunction()

function(flatlens_use_precompiled_headers target headers)
  get_target_property(options ${headers} FLATLENS_OPTIONS)
  target_compile_options(${target} PRIVATE ${options})
  target_link_libraries(${target} PRIVATE ${headers}_flags)
  target_precompile_headers(${target} REUSE_FROM ${headers})
endfunction()

# With FLATLENS_UNITY, compiles the target's files a folder at a time, and a large folder in parts. Names in anonymous
# namespaces are unique within a folder only. CMake leaves out files that have flags of their own.
function(flatlens_unity target)
  if(NOT FLATLENS_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(files ${target} SOURCES)
  list(FILTER files INCLUDE REGEX "\\.cpp$")
  foreach(file ${files})
    cmake_path(GET file PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    list(APPEND files_of_${name} ${file})
    list(LENGTH files_of_${name} count)
    math(EXPR part "(${count} - 1) / 16")
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${name}_${part})
  endforeach()
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${target}_autogen/mocs_compilation.cpp
                              PROPERTIES UNITY_GROUP ${name}_${part})
endfunction()

# Makes every source file under `folder` into the library `target`. Its headers are published through a folder of
# links of its own, so including a module that is not listed in USES fails to compile.
function(flatlens_module target folder)
  cmake_parse_arguments(ARG "MOC" "HEADERS" "USES;PRIVATE;EXCLUDE" ${ARGN})
  set(source ${PROJECT_SOURCE_DIR}/${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${source}/*.cpp ${source}/*.h)
  foreach(pattern ${ARG_EXCLUDE})
    list(FILTER files EXCLUDE REGEX ${pattern})
  endforeach()
  add_library(${target} STATIC ${files})
  flatlens_unity(${target})

  set(published ${PROJECT_BINARY_DIR}/include/${target})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${published}/${parent})
  file(CREATE_LINK ${source} ${published}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC ${published})

  target_link_libraries(${target} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  set_target_properties(${target} PROPERTIES AUTOMOC ${ARG_MOC} OPTIMIZE_DEPENDENCIES ON)
  if(ARG_HEADERS)
    flatlens_use_precompiled_headers(${target} ${ARG_HEADERS})
  endif()
endfunction()

# The object files of modules, with their resources. Unlike the modules' targets, they bring nothing else to a link.
function(flatlens_objects_of result)
  set(targets ${ARGN})
  list(REMOVE_ITEM targets core_ops)  # it has none, and links its whole archive
  foreach(module ${ARGN})
    get_property(resources TARGET ${module} PROPERTY FLATLENS_RESOURCES)
    list(APPEND targets ${resources})
  endforeach()
  list(TRANSFORM targets REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE ${result})
  return(PROPAGATE ${result})
endfunction()

# flatlens-graphics.so, of the file with its entry and of modules, without the core that they use.
function(flatlens_graphics_plugin entry)
  add_library(graphics_entry OBJECT ${entry})
  target_link_libraries(graphics_entry PRIVATE ${ARGN})
  flatlens_use_precompiled_headers(graphics_entry widget_headers)
  flatlens_objects_of(objects graphics_entry ${ARGN})
  add_library(flatlens-graphics MODULE ${objects})
  target_link_libraries(flatlens-graphics PRIVATE Qt6::Gui Qt6::Svg fmt::fmt)
  target_link_options(flatlens-graphics PRIVATE LINKER:-Bsymbolic-functions LINKER:--as-needed)
  set_target_properties(flatlens-graphics PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(flatlens-graphics flatlens-layout)
endfunction()

# Fails when the target links Qt, however indirectly. Qt's headers are on no other target's include path.
function(flatlens_forbid_qt target)
  set(open ${target})
  while(open)
    list(POP_FRONT open library)
    if(library MATCHES "Qt6::")
      message(FATAL_ERROR "${target} must not link Qt, but reaches ${library}")
    endif()
    if(TARGET ${library} AND NOT library IN_LIST seen)
      list(APPEND seen ${library})
      foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
        get_property(linked TARGET ${library} PROPERTY ${property})
        string(REGEX MATCHALL "[A-Za-z0-9_]+(::[A-Za-z0-9_]+)?" names "${linked}")  # also inside $<...>
        list(APPEND open ${names})
      endforeach()
    endif()
  endwhile()
endfunction()

set(FLATLENS_STANDARD_HEADERS algorithm array atomic chrono cmath complex cstdint cstring functional limits map memory
    mutex numeric optional set span stdexcept stop_token string string_view unordered_map unordered_set variant vector
    fmt/format.h)
