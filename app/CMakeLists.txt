find_package(CLI11 REQUIRED)

flatlens_precompiled_headers(cli_headers HEADERS ${FLATLENS_STANDARD_HEADERS} nlohmann/json.hpp
                             USES fmt::fmt nlohmann_json::nlohmann_json OPTIONS ${FLATLENS_LIGHT_OPTIMIZATION})
flatlens_module(app_cli app/cli HEADERS cli_headers
                USES core_convert core_debug core_evaluate core_quantize core_generate core_export PRIVATE CLI11::CLI11)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS FLATLENS_VERSION="${PROJECT_VERSION}")

add_executable(flatlens main.cpp)
target_link_libraries(flatlens PRIVATE app_cli)
flatlens_forbid_qt(flatlens)
if(WIN32)
  enable_language(RC)
  target_sources(flatlens PRIVATE windows/flatlens.rc)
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

# The plugin finds the core in the program, which therefore holds all of it. A second copy would have state of its own.
flatlens_objects_of(core_objects ${FLATLENS_CORE_MODULES})
target_link_libraries(flatlens PRIVATE ${core_objects} ${FLATLENS_CORE_MODULES})
set_target_properties(flatlens PROPERTIES ENABLE_EXPORTS ON)

if(NOT SKBUILD)
  flatlens_graphics_plugin(desktop_graphics.cpp app_drawing app_gui ${view_modules})
  target_link_libraries(flatlens-graphics PRIVATE Qt6::Widgets)
  add_dependencies(flatlens flatlens-graphics)
endif()
