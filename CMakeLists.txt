cmake_minimum_required(VERSION 3.25)
project(flatlens VERSION 0.1.0 LANGUAGES CXX)

option(FLATLENS_WERROR "Treat compiler warnings as errors" OFF)
option(FLATLENS_UNITY "Compile the files of a folder together: quicker once, slower after each change" ON)
option(FLATLENS_TESTS "Build the tests" ON)

include(cmake/toolchain.cmake)
include(cmake/sanitizers.cmake)
include(cmake/modules.cmake)

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Gui Widgets Svg)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  list(APPEND FLATLENS_STANDARD_HEADERS fmt/ranges.h)  # where fmt::join has moved
endif()
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

add_subdirectory(core)
add_subdirectory(views)
add_subdirectory(app)
add_subdirectory(packaging)

if(FLATLENS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
