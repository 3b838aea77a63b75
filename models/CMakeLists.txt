tilesim_room(interface interface)
target_link_libraries(tilesim_interface PUBLIC fmt::fmt)

add_subdirectory(numerics)
