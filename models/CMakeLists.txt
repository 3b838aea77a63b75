tilesim_room(interface interface)
target_link_libraries(tilesim_interface PUBLIC fmt::fmt)

add_subdirectory(numerics)

tilesim_room(config config)
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/*.yaml)
tilesim_embed(tilesim_config embedded_presets ${PROJECT_SOURCE_DIR}/configs ${presets})
target_link_libraries(tilesim_config PUBLIC tilesim_interface PRIVATE yaml-cpp)

tilesim_room(chip scheduler noc dram tensix chip)
target_link_libraries(tilesim_chip PUBLIC tilesim_config tilesim_numerics PkgConfig::SystemC)
# Debian builds SystemC as C++17, and its headers must agree with the library.
target_compile_definitions(tilesim_chip PUBLIC SC_CPLUSPLUS=201703L)
# SystemC's library wants the scheduler's sc_main even in a program that builds no chip.
target_link_options(tilesim_chip INTERFACE LINKER:-u,sc_main)
