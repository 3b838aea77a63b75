# What the libraries link, for this build and for projects that link them.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy)
# Three x86 targets keep the build short: AVX-512, AVX2 and the portable fallback.
target_compile_definitions(PkgConfig::Highway INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
pkg_check_modules(Elfutils REQUIRED IMPORTED_TARGET libelf libdw)
