tilesim_room(numerics .)
target_link_libraries(tilesim_numerics PUBLIC tilesim_interface PkgConfig::Highway Threads::Threads)
target_compile_options(tilesim_numerics PRIVATE ${hot_loop_options})
