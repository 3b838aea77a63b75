tilesim_room(program program)
target_link_libraries(tilesim_program PUBLIC tilesim_interface)
target_compile_options(tilesim_program PRIVATE -O3)
