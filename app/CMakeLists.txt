find_package(CLI11 REQUIRED)

flatlens_precompiled_headers(cli_headers HEADERS ${FLATLENS_STANDARD_HEADERS} nlohmann/json.hpp
                             USES fmt::fmt nlohmann_json::nlohmann_json OPTIONS -O1)
flatlens_module(app_cli app/cli HEADERS cli_headers
                USES core_data core_edit core_runtime
                PRIVATE CLI11::CLI11)
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_DEFINITIONS FLATLENS_VERSION="${PROJECT_VERSION}")

add_executable(flatlens main.cpp)
target_link_libraries(flatlens PRIVATE app_cli)
