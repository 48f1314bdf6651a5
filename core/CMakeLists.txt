flatlens_precompiled_headers(core_headers HEADERS ${FLATLENS_STANDARD_HEADERS} USES fmt::fmt)

function(core_module name)
  flatlens_module(core_${name} core/${name} HEADERS core_headers ${ARGN})
endfunction()

pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

core_module(base USES fmt::fmt Threads::Threads PRIVATE PkgConfig::ICU PkgConfig::LIBZIP)

# Newer versions spell the package in lower case. Debian's static library cannot go into a shared one.
find_package(FlatBuffers REQUIRED NAMES flatbuffers FlatBuffers)
core_module(schema USES core_base flatbuffers::flatbuffers_shared)
include(schema/compile_declarations.cmake)

find_package(Eigen3 REQUIRED NO_MODULE)
core_module(model USES core_schema PRIVATE Eigen3::Eigen)

core_module(formats USES core_model)
include(formats/graphdef/compile_messages.cmake)

core_module(kernels USES core_model)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(kernels/simd/target_avx2.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-mavx2;-mfma")
  set_source_files_properties(kernels/simd/target_avx512.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-mavx512bw;-mavx512dq;-mavx512vl;-mavx512vnni;-mbmi2")
endif()

# Each file enters its operators by itself, so the linker must keep files that nothing refers to.
find_library(FARMHASH farmhash REQUIRED)
flatlens_module(core_ops_archive core/ops HEADERS core_headers USES core_kernels
                PRIVATE Eigen3::Eigen ${FARMHASH} protobuf::libprotobuf)
add_library(core_ops INTERFACE)
target_link_libraries(core_ops INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,core_ops_archive>)

core_module(targets USES core_ops core_formats)

core_module(runtime USES core_targets)

core_module(analysis USES core_targets)

core_module(fit USES core_analysis)

core_module(edit USES core_analysis PRIVATE core_data Qt6::Core)

pkg_check_modules(SOUND REQUIRED IMPORTED_TARGET sndfile samplerate)
pkg_check_modules(PICTURES REQUIRED IMPORTED_TARGET libjpeg libpng libexif)
find_library(STB stb REQUIRED)
find_library(CSV csv REQUIRED)
core_module(data USES core_formats core_runtime PRIVATE PkgConfig::SOUND PkgConfig::PICTURES ${STB} ${CSV})

core_module(layout USES core_base EXCLUDE /layout/worker/)
add_subdirectory(layout/worker)

core_module(diff USES core_data PRIVATE nlohmann_json::nlohmann_json)

core_module(convert USES core_formats PRIVATE core_edit core_runtime)

core_module(export USES core_edit core_fit PRIVATE core_convert core_data nlohmann_json::nlohmann_json)

core_module(debug USES core_analysis core_data)

core_module(api PRIVATE core_convert core_data core_edit)
include(api/shared_library.cmake)
