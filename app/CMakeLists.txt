find_package(CLI11 REQUIRED)

flatlens_precompiled_headers(cli_headers HEADERS ${FLATLENS_STANDARD_HEADERS} nlohmann/json.hpp
                             USES fmt::fmt nlohmann_json::nlohmann_json OPTIONS ${FLATLENS_LIGHT_OPTIMIZATION})
flatlens_module(app_cli app/cli HEADERS cli_headers
                USES core_convert core_debug core_evaluate core_quantize core_generate core_export PRIVATE CLI11::CLI11)
flatlens_forbid_qt(app_cli)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS FLATLENS_VERSION="${PROJECT_VERSION}")

add_executable(flatlens_without_qt main_without_qt.cpp)
target_link_libraries(flatlens_without_qt PRIVATE app_cli)
flatlens_forbid_qt(flatlens_without_qt)
if(WIN32)
  enable_language(RC)
  target_sources(flatlens_without_qt PRIVATE windows/flatlens.rc)
  set_target_properties(flatlens_without_qt PROPERTIES OUTPUT_NAME flatlens)
endif()
if(NOT FLATLENS_WINDOW)
  return()
endif()

flatlens_module(app_drawing app/drawing HEADERS widget_headers USES app_cli Qt6::Gui
                PRIVATE views_diff views_export views_outputs)

get_directory_property(view_modules DIRECTORY ${PROJECT_SOURCE_DIR}/views BUILDSYSTEM_TARGETS)
list(FILTER view_modules INCLUDE REGEX "^views_")
list(FILTER view_modules EXCLUDE REGEX "_other_files$|_resources_")
flatlens_module(app_gui app/gui MOC HEADERS widget_headers USES ${view_modules})
set_source_files_properties(gui/application.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS FLATLENS_VERSION="${PROJECT_VERSION}")

add_executable(flatlens main.cpp)
target_link_libraries(flatlens PRIVATE app_drawing app_gui)
flatlens_use_precompiled_headers(flatlens widget_headers)
add_dependencies(flatlens flatlens-layout)
