# What the wheel holds: the module and the command, over one copy of the core. Only the command's plugin loads Qt.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

flatlens_objects_of(core_objects core_api ${FLATLENS_CORE_MODULES})
add_library(flatlens-core SHARED ${core_objects})
target_link_libraries(flatlens-core PRIVATE core_api ${FLATLENS_CORE_MODULES})
target_link_options(flatlens-core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map
                    LINKER:-Bsymbolic-functions LINKER:--as-needed)

nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS module.cpp)
target_include_directories(_core PRIVATE ${PROJECT_BINARY_DIR}/include/core_api)
target_link_libraries(_core PRIVATE flatlens-core)

# The archive goes by its file, since its target would bring the core again.
add_executable(flatlens-command ${PROJECT_SOURCE_DIR}/app/main.cpp)
target_include_directories(flatlens-command PRIVATE ${PROJECT_BINARY_DIR}/include/app_cli)
target_link_libraries(flatlens-command PRIVATE $<TARGET_FILE:app_cli> flatlens-core fmt::fmt)
target_link_options(flatlens-command PRIVATE LINKER:--as-needed)
add_dependencies(flatlens-command app_cli flatlens-graphics _core)

# The link drops what its entry does not reach, and fails if what draws comes to need a widget.
flatlens_graphics_plugin(graphics.cpp app_drawing views_diff views_export views_outputs views_document views_graph
                         views_theme)
target_link_libraries(flatlens-graphics PRIVATE flatlens-core)
target_link_options(flatlens-graphics PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/plugin_exports.map
                    LINKER:--gc-sections LINKER:--no-undefined)

cmake_path(GET DOT_PLUGIN PARENT_PATH plugin_folder)
set_target_properties(_core flatlens-command flatlens-graphics PROPERTIES INSTALL_RPATH $ORIGIN)
set_target_properties(flatlens-layout PROPERTIES INSTALL_RPATH ${plugin_folder})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME python)
install(TARGETS _core flatlens-core flatlens-command flatlens-graphics flatlens-layout DESTINATION flatlens)
install(FILES ${PROJECT_SOURCE_DIR}/packaging/qt.conf DESTINATION flatlens)
install(FILES ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS}/platforms/libqoffscreen.so DESTINATION flatlens/platforms)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/samples DESTINATION flatlens)
