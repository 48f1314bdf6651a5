find_package(Qt6 REQUIRED COMPONENTS Test)
# Qt would define the checkout's path in every test, which keeps checkouts from sharing ccache.
set_target_properties(Qt6::Test PROPERTIES INTERFACE_COMPILE_DEFINITIONS QT_TESTLIB_LIB)

# Two executables hold all tests, since linking and start-up are paid per executable.
flatlens_precompiled_headers(test_headers HEADERS ${FLATLENS_STANDARD_HEADERS} random QtTest/QtTest
                             USES fmt::fmt Qt6::Test OPTIONS -O0)
flatlens_precompiled_headers(gui_test_headers HEADERS ${FLATLENS_STANDARD_HEADERS} random QtWidgets/QtWidgets QtTest/QtTest
                             USES fmt::fmt Qt6::Test Qt6::Widgets OPTIONS -O0)

flatlens_module(test_support tests/support HEADERS test_headers USES core_samples Qt6::Test)
set_source_files_properties(support/paths.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
                            "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

if(FLATLENS_SANITIZE STREQUAL thread)
  set_source_files_properties(support/program.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_DEFINITIONS FLATLENS_THREADS_SANITIZED)
endif()

# Makes one executable of the files under `folder`, and one CTest entry of each *_test.cpp among them.
function(flatlens_tests folder headers)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  add_executable(${folder}_tests ${files})
  flatlens_unity(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE test_support ${ARGN})
  flatlens_use_precompiled_headers(${folder}_tests ${headers})
  set_target_properties(${folder}_tests PROPERTIES AUTOMOC ON)
  target_compile_options(${folder}_tests PRIVATE -fPIC)  # as the precompiled header; Qt adds it only on x86
  if(NOT CMAKE_CROSSCOMPILING)
    add_dependencies(${folder}_tests flatlens)
  endif()
  list(FILTER files INCLUDE REGEX "_test\\.cpp$")
  foreach(file ${files})
    cmake_path(GET file STEM name)
    add_test(NAME ${name} COMMAND ${folder}_tests ${name})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT QT_QPA_PLATFORM=offscreen TIMEOUT 600)
  endforeach()
endfunction()

flatlens_tests(core test_headers ${FLATLENS_CORE_MODULES} nlohmann_json::nlohmann_json)
target_link_libraries(core_tests PRIVATE $<TARGET_OBJECTS:core_api>)
set_source_files_properties(core/library_test.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include/core_api)
add_dependencies(core_tests core_api)

flatlens_module(gui_test_support tests/gui_support HEADERS gui_test_headers USES app_gui test_support)
flatlens_tests(gui gui_test_headers gui_test_support ${FLATLENS_CORE_MODULES})

# A machine takes one instruction set for all its kernels, and a chain's layout depends on the width of its vectors.
add_test(NAME portable_chains_test COMMAND core_tests chains_test)
set_tests_properties(portable_chains_test PROPERTIES ENVIRONMENT FLATLENS_SIMD=portable TIMEOUT 600)

add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install_test PROPERTIES ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})

# What `./dev tsan` runs: the kernels' thread pool, the layout's shared cache, and the jobs of export and the window.
file(GLOB window_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gui gui/*_test.cpp)
list(TRANSFORM window_tests REPLACE "\\.cpp$" "")
list(REMOVE_ITEM window_tests fuzz_replay_test)
set_property(TEST fast_kernels_test chains_test line_pipeline_test layout_test export_command_test ${window_tests}
             APPEND PROPERTY LABELS threaded)

# What `./dev arm` runs.
set_property(TEST fast_kernels_test layer_kernels_test machine_test math_cases_test math_kernels_test movement_test
                  operator_cases_test packed_forms_test tensor_statistics_test APPEND PROPERTY LABELS in_process)

add_subdirectory(fuzz)

add_executable(graph_frames bench/graph_frames.cpp)
target_link_libraries(graph_frames PRIVATE core_formats views_graph)
flatlens_use_precompiled_headers(graph_frames widget_headers)
add_dependencies(graph_frames flatlens-layout)

add_executable(edit_latency bench/edit_latency.cpp)
target_link_libraries(edit_latency PRIVATE core_edit views_graph)
flatlens_use_precompiled_headers(edit_latency widget_headers)
add_dependencies(edit_latency flatlens-layout)
