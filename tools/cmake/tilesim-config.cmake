# find_package(tilesim) gives tilesim::chip (the SystemC models) and tilesim::runtime (all that runs workloads).
include(${CMAKE_CURRENT_LIST_DIR}/tilesim-dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/tilesim-targets.cmake)
