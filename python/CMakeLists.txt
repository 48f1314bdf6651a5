# What the wheel holds: the module and the command, over one copy of the core. Only the command loads Qt.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

get_directory_property(core_modules DIRECTORY ${PROJECT_SOURCE_DIR}/core BUILDSYSTEM_TARGETS)
list(FILTER core_modules INCLUDE REGEX "^core_")
list(FILTER core_modules EXCLUDE REGEX "^core_(headers|ops)")
list(TRANSFORM core_modules REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE core_objects)
add_library(flatlens-core SHARED ${core_objects})
target_link_libraries(flatlens-core PRIVATE ${core_modules})
target_link_options(flatlens-core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
                    LINKER:-Bsymbolic-functions LINKER:--as-needed)

nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS module.cpp)
target_include_directories(_core PRIVATE ${PROJECT_BINARY_DIR}/include/core_api)
target_link_libraries(_core PRIVATE flatlens-core)

# The archives go by their files, since their targets would bring the core again, and Qt Widgets. The link fails if
# what draws comes to need a widget.
set(drawing app_drawing app_cli views_diff views_export views_outputs views_document views_graph views_theme)
add_library(command_main OBJECT command.cpp)
target_link_libraries(command_main PRIVATE app_drawing)
add_executable(flatlens-command $<TARGET_OBJECTS:command_main> $<TARGET_OBJECTS:views_export_resources_1>)
add_dependencies(flatlens-command ${drawing} flatlens-layout _core)
list(TRANSFORM drawing REPLACE ".+" "$<TARGET_FILE:\\0>")
target_link_libraries(flatlens-command PRIVATE ${drawing} flatlens-core Qt6::Gui Qt6::Svg fmt::fmt)
target_link_options(flatlens-command PRIVATE LINKER:--gc-sections LINKER:--as-needed)

cmake_path(GET DOT_PLUGIN PARENT_PATH plugin_folder)
set_target_properties(_core flatlens-command PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(flatlens-layout PROPERTIES INSTALL_RPATH ${plugin_folder})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME python)
install(TARGETS _core flatlens-core flatlens-command flatlens-layout DESTINATION flatlens)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/qt.conf DESTINATION flatlens)
install(FILES ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}/platforms/libqoffscreen.so DESTINATION flatlens/platforms)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/samples DESTINATION flatlens)
