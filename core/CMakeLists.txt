flatlens_precompiled_headers(core_headers HEADERS ${FLATLENS_STANDARD_HEADERS} USES fmt::fmt)

function(core_module folder)
  cmake_path(GET folder FILENAME name)
  flatlens_module(core_${name} core/${folder} HEADERS core_headers ${ARGN})
endfunction()

pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

find_library(BASE64 b64 REQUIRED)
set(other_systems /base/windows/)
if(WIN32)
  set(other_systems /base/posix/)
endif()
core_module(base USES fmt::fmt Threads::Threads PRIVATE PkgConfig::ICU PkgConfig::LIBZIP ${BASE64} ${CMAKE_DL_LIBS}
            EXCLUDE ${other_systems})

# Newer versions spell the package in lower case. Debian's static library cannot go into a shared one.
find_package(FlatBuffers REQUIRED NAMES flatbuffers FlatBuffers)
find_package(Protobuf REQUIRED)
set(flatbuffers flatbuffers::flatbuffers_shared)
if(WIN32)
  set(flatbuffers flatbuffers::flatbuffers)
endif()
core_module(schema USES core_base ${flatbuffers} PRIVATE protobuf::libprotobuf)
include(schema/compile_declarations.cmake)

find_package(Eigen3 REQUIRED NO_MODULE)
core_module(tensor USES core_schema PRIVATE Eigen3::Eigen)

core_module(model USES core_tensor)

find_package(ZLIB REQUIRED)
core_module(formats USES core_model PRIVATE core_ops ZLIB::ZLIB)
include(formats/graphdef/compile_messages.cmake)

pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8)
core_module(text USES core_formats PRIVATE PkgConfig::ICU PkgConfig::PCRE2 nlohmann_json::nlohmann_json)

core_module(kernels USES core_tensor)
# Otherwise GCC puts chains of steps one after the other that were written side by side.
set(vector_flags -O2 $<$<CXX_COMPILER_ID:GNU>:-fno-tree-ter>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(kernels/simd/target_avx2.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "${vector_flags};-mavx2;-mfma")
  set_source_files_properties(kernels/simd/target_avx512.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "${vector_flags};-mavx512bw;-mavx512dq;-mavx512vl;-mavx512vnni;-mbmi2")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set_source_files_properties(kernels/simd/target_dot_product.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "${vector_flags};-march=armv8.2-a+dotprod")
endif()

# Each file enters its operators by itself, so the linker must keep files that nothing refers to.
find_library(FARMHASH farmhash REQUIRED)
flatlens_module(core_ops_archive core/ops HEADERS core_headers USES core_kernels core_model
                PRIVATE Eigen3::Eigen ${FARMHASH})
add_library(core_ops INTERFACE)
target_link_libraries(core_ops INTERFACE $<LINK_LIBRARY:WHOLE_ARCHIVE,core_ops_archive>)

core_module(targets USES core_ops core_formats)

core_module(runtime USES core_targets PRIVATE core_check)

pkg_check_modules(SOUND REQUIRED IMPORTED_TARGET sndfile samplerate)
pkg_check_modules(PICTURES REQUIRED IMPORTED_TARGET libjpeg libpng libexif)
find_library(STB stb REQUIRED)
find_library(CSV csv REQUIRED)
core_module(samples USES core_runtime core_text PRIVATE PkgConfig::SOUND PkgConfig::PICTURES ${STB} ${CSV})

core_module(analysis USES core_targets)

core_module(tools/check USES core_analysis)

core_module(tools/fit USES core_check)

core_module(rewrite USES core_analysis core_samples)

core_module(tools/quantize USES core_rewrite PRIVATE core_fit Eigen3::Eigen nlohmann_json::nlohmann_json)

core_module(tools/arena USES core_rewrite PRIVATE core_fit)

core_module(tools/generate USES core_rewrite)

core_module(tools/adapt USES core_check core_rewrite)

core_module(tools/edit USES core_adapt PRIVATE core_fit core_quantize core_arena ${BASE64})

core_module(tools/convert USES core_formats PRIVATE core_edit core_runtime)

core_module(tools/debug USES core_analysis core_samples)

core_module(tools/diff USES core_quantize PRIVATE core_adapt nlohmann_json::nlohmann_json)

core_module(tools/evaluate USES core_diff PRIVATE nlohmann_json::nlohmann_json ${STB})

core_module(tools/layout USES core_base EXCLUDE /layout/worker/)
set_target_properties(core_layout PROPERTIES EXCLUDE_FROM_ALL ON)  # only what draws needs it
if(FLATLENS_WINDOW)
  add_subdirectory(tools/layout/worker)
endif()

core_module(tools/export USES core_edit core_fit core_samples PRIVATE core_convert nlohmann_json::nlohmann_json)

# All but the library's front.
get_directory_property(modules BUILDSYSTEM_TARGETS)
list(FILTER modules INCLUDE REGEX "^core_")
list(REMOVE_ITEM modules core_headers core_headers_flags core_ops_archive)
set(FLATLENS_CORE_MODULES ${modules} PARENT_SCOPE)

core_module(api PRIVATE core_convert core_samples core_edit core_fit core_evaluate core_generate)
include(api/shared_library.cmake)

# These spend their time in the modules below them. Under a sanitizer they keep their precompiled header's level.
if(NOT FLATLENS_SANITIZE)
  foreach(module core_convert core_debug core_edit)
    target_compile_options(${module} PRIVATE ${FLATLENS_LIGHT_OPTIMIZATION})
  endforeach()
endif()
