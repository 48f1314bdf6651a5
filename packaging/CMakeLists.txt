# What `cmake --install` installs. Every path within it is relative, so the installed folder can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(source ${PROJECT_SOURCE_DIR})
set(data ${CMAKE_INSTALL_DATADIR})
set_target_properties(flatlens flatlens-graphics flatlens_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

function(install_link destination target)
  cmake_path(GET destination FILENAME name)
  cmake_path(GET destination PARENT_PATH folder)
  file(CREATE_LINK ${target} ${CMAKE_CURRENT_BINARY_DIR}/${name} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder})
endfunction()

# Installs what `flatlens ARGN` prints.
function(install_printed destination)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/printed/${destination})
  cmake_path(GET destination PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/printed/${folder})
  add_custom_command(OUTPUT ${file} COMMAND flatlens ${ARGN} > ${file} DEPENDS flatlens)
  target_sources(shell_help PRIVATE ${file})
  install(FILES ${file} DESTINATION ${data}/${folder})
endfunction()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

# The program looks for its plugin and its layout worker in its own folder, and the worker for Graphviz's plugin, which
# is in no folder that the loader searches.
set(private ${CMAKE_INSTALL_LIBEXECDIR}/flatlens)
install(TARGETS flatlens flatlens-graphics flatlens-layout DESTINATION ${private})
file(RELATIVE_PATH program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/flatlens/flatlens)
install_link(${CMAKE_INSTALL_BINDIR}/flatlens ${program})
file(REAL_PATH ${DOT_PLUGIN} plugin)
string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" plugin ${plugin})
cmake_path(GET plugin FILENAME plugin_name)
install_link(${private}/${plugin_name} ${plugin})
find_library(GVC gvc HINTS ${GRAPHVIZ_libgvc_LIBDIR} REQUIRED)
cmake_path(GET GVC PARENT_PATH graphviz_folder)
list(REMOVE_ITEM graphviz_folder ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
set_property(TARGET flatlens-layout PROPERTY INSTALL_RPATH $ORIGIN ${graphviz_folder})

add_custom_target(shell_help ALL)
install_printed(man/man1/flatlens.1 man)
install_printed(bash-completion/completions/flatlens completion bash)
install_printed(zsh/site-functions/_flatlens completion zsh)
install_printed(fish/vendor_completions.d/flatlens.fish completion fish)

install(FILES desktop/flatlens.desktop DESTINATION ${data}/applications)
install(FILES desktop/flatlens.xml DESTINATION ${data}/mime/packages)
install(FILES desktop/flatlens.metainfo.xml DESTINATION ${data}/metainfo)
install(FILES ${source}/resources/flatlens.svg DESTINATION ${data}/icons/hicolor/scalable/apps)
install(DIRECTORY ${source}/resources/samples DESTINATION ${data}/flatlens)
install(FILES ${source}/README.md ${source}/CHANGELOG.md ${source}/CONTRIBUTING.md ${source}/LICENSE ${source}/NOTICE
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${source}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/flatlens)
install(TARGETS flatlens_library EXPORT flatlens LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${source}/core/api/flatlens.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/flatlens)
install(EXPORT flatlens NAMESPACE flatlens:: FILE flatlensConfig.cmake DESTINATION ${package})
write_basic_package_version_file(flatlensConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/flatlensConfigVersion.cmake DESTINATION ${package})
install(DIRECTORY example DESTINATION ${CMAKE_INSTALL_DOCDIR})

# make_appimage.sh builds this for each image. The target lets the linter see it.
add_library(appimage_runtime OBJECT EXCLUDE_FROM_ALL appimage/runtime.cpp)
target_compile_definitions(appimage_runtime PRIVATE IMAGE_DIGEST="")

# install_test builds the example as a user does. This target lets the linter see it.
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include)
file(CREATE_LINK ${source}/core/api ${CMAKE_CURRENT_BINARY_DIR}/include/flatlens SYMBOLIC)
add_library(example OBJECT EXCLUDE_FROM_ALL example/classify.cpp)
target_include_directories(example PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/include)
