# The one program that is built for this very host, since it measures the host.
add_executable(yardstick EXCLUDE_FROM_ALL yardstick.cpp)
target_link_libraries(yardstick PRIVATE tilesim_interface)
target_compile_options(yardstick PRIVATE -O3 -march=native -ffp-contract=fast)
