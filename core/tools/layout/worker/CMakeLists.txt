pkg_check_modules(GRAPHVIZ REQUIRED IMPORTED_TARGET libgvc libcgraph)
find_library(DOT_PLUGIN gvplugin_dot_layout HINTS ${GRAPHVIZ_libgvc_LIBDIR} PATH_SUFFIXES graphviz REQUIRED)

# flatlens looks for it in its own folder.
add_executable(flatlens-layout main.cpp)
target_include_directories(flatlens-layout PRIVATE ${PROJECT_BINARY_DIR}/include/core_layout)
target_link_libraries(flatlens-layout PRIVATE PkgConfig::GRAPHVIZ ${DOT_PLUGIN})
