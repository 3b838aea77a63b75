# `cmake --install` and `cpack`. Nothing installed names its own place, so the tree may be moved.
install(TARGETS ${programs})
install(DIRECTORY configs programs DESTINATION share/tilesim)
install(DIRECTORY docs DESTINATION share/doc/tilesim)
install(FILES README.md DESTINATION share/doc/tilesim)

get_property(libraries GLOBAL PROPERTY TILESIM_LIBRARIES)
install(TARGETS ${libraries} EXPORT tilesim ARCHIVE DESTINATION lib/tilesim INCLUDES DESTINATION include/tilesim)
install(DIRECTORY models sim DESTINATION include/tilesim FILES_MATCHING PATTERN *.hpp PATTERN assets EXCLUDE PATTERN tool EXCLUDE)
install(DIRECTORY kernels/abi DESTINATION include/tilesim/kernels)
install(DIRECTORY kernels/builtin/args DESTINATION include/tilesim/kernels/builtin)

# The build tree is a package too.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(tilesim-config-version.cmake COMPATIBILITY SameMinorVersion)
foreach(file tilesim-config.cmake tilesim-dependencies.cmake)
  configure_file(tools/cmake/${file} ${file} COPYONLY)
endforeach()
foreach(file tilesim-config.cmake tilesim-dependencies.cmake tilesim-config-version.cmake)
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION lib/cmake/tilesim)
endforeach()
export(EXPORT tilesim NAMESPACE tilesim:: FILE tilesim-targets.cmake)
install(EXPORT tilesim NAMESPACE tilesim:: FILE tilesim-targets.cmake DESTINATION lib/cmake/tilesim)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "tilesim maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Cycle-approximate simulator of a Tensix-like chip")
set(CPACK_PACKAGE_DESCRIPTION "Runs ops, models and TT-Metalium kernels, and reports values, cycles, hangs and races.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Users' kernels are compiled at run time, against the host's C++ headers.
string(REGEX MATCH "/c\\+\\+/([0-9]+)" headers "${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}")
set(gcc_major ${CMAKE_MATCH_1})
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc-riscv64-unknown-elf, libnewlib-dev, libstdc++-${gcc_major}-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libsystemc-dev, libhwy-dev, libfmt-dev, libyaml-cpp-dev, nlohmann-json3-dev, libeigen3-dev, libdw-dev")
include(CPack)
