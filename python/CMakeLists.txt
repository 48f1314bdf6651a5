# The wheel's one binary: the library behind flatlens.h and the command line, which share the core's code.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(_core PRIVATE core_api app_cli)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
install(TARGETS _core LIBRARY DESTINATION flatlens COMPONENT python)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/samples DESTINATION flatlens COMPONENT python)
