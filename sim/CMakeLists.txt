tilesim_room(program program)
target_link_libraries(tilesim_program PUBLIC tilesim_interface)
target_compile_options(tilesim_program PRIVATE -O3 -fno-trapping-math)

tilesim_room(reference reference)
target_link_libraries(tilesim_reference PUBLIC tilesim_program PRIVATE Eigen3::Eigen Threads::Threads)
target_compile_options(tilesim_reference PRIVATE -O3 -fno-trapping-math)

tilesim_room(readers readers readers/mlir)
target_link_libraries(tilesim_readers PUBLIC tilesim_program)
