tilesim_room(program program)
target_link_libraries(tilesim_program PUBLIC tilesim_interface)
target_compile_options(tilesim_program PRIVATE ${hot_loop_options})

tilesim_room(reference reference)
target_link_libraries(tilesim_reference PUBLIC tilesim_program PRIVATE Eigen3::Eigen PkgConfig::Highway Threads::Threads)
target_compile_options(tilesim_reference PRIVATE ${hot_loop_options})

tilesim_room(readers readers readers/mlir)
target_link_libraries(tilesim_readers PUBLIC tilesim_program tilesim_config PRIVATE nlohmann_json::nlohmann_json)

tilesim_room(ops ops)
target_link_libraries(tilesim_ops PUBLIC tilesim_program)

tilesim_room(report report)
target_link_libraries(tilesim_report PUBLIC tilesim_program tilesim_config nlohmann_json::nlohmann_json)
file(GLOB report_assets CONFIGURE_DEPENDS report/assets/*)
tilesim_embed(tilesim_report embedded_report_assets ${CMAKE_CURRENT_SOURCE_DIR}/report/assets ${report_assets})

tilesim_room(check check)
target_link_libraries(tilesim_check PUBLIC tilesim_program)
set_source_files_properties(check/vector_clock.cpp PROPERTIES COMPILE_OPTIONS -O3)

tilesim_room(runtime runtime)
target_link_libraries(tilesim_runtime PUBLIC tilesim_check tilesim_chip tilesim_ops tilesim_readers tilesim_reference tilesim_report
                      PRIVATE tilesim_kernels PkgConfig::Elfutils)

tilesim_room(explore explore)
target_link_libraries(tilesim_explore PUBLIC tilesim_runtime PRIVATE yaml-cpp)
target_compile_options(tilesim_explore PRIVATE -O1)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(tilesim ${cli_sources})
target_link_libraries(tilesim PRIVATE tilesim_explore CLI11::CLI11)
target_compile_definitions(tilesim PRIVATE TILESIM_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 is slow to optimise.
target_compile_options(tilesim PRIVATE -O1)
