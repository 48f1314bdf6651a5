flatlens_module(fuzz_targets tests/fuzz/targets HEADERS gui_test_headers USES app_cli ${FLATLENS_CORE_MODULES} views_export)
target_link_libraries(gui_tests PRIVATE fuzz_targets)

# Every build knows these sources, so that they are linted. Only clang can link them.
flatlens_module(fuzzer_parts tests/fuzz/fuzzer HEADERS gui_test_headers USES fuzz_targets test_support
                PRIVATE graphdef_messages)
set_target_properties(fuzzer_parts PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(fuzzer_parts graphdef_messages)

if(FLATLENS_SANITIZE STREQUAL address)
  file(CONFIGURE OUTPUT fuzzer.cpp CONTENT "")
  add_executable(fuzzer ${CMAKE_CURRENT_BINARY_DIR}/fuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,fuzzer_parts>)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzer flatlens-layout)

  list(TRANSFORM FLATLENS_CORE_MODULES REPLACE "^core_ops$" core_ops_archive OUTPUT_VARIABLE core_modules)
  foreach(module ${core_modules} views_graph app_cli)
    target_compile_options(${module} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
  # Watching comparisons gets a fuzzer past a format's magic words. Elsewhere it only costs time.
  foreach(module core_formats core_samples)
    target_compile_options(${module} PRIVATE -fsanitize-coverage=trace-cmp)
  endforeach()
endif()
