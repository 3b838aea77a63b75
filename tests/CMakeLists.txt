find_package(GTest REQUIRED)

# One executable for each folder of unit tests, linked with the room of the same name.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(room IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${room}/*_test.cpp)
  if(sources AND TARGET tilesim_${room})
    add_executable(${room}_tests ${sources})
    target_link_libraries(${room}_tests PRIVATE tilesim_${room} GTest::gmock GTest::gtest_main)
    target_compile_options(${room}_tests PRIVATE -O0)
    set_target_properties(${room}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME ${room} COMMAND ${room}_tests --gtest_brief=1)
  endif()
endforeach()

# End-to-end tests, a file at a time so that ctest spreads them over the cores. Debian's NumPy is for its own Python.
set(TILESIM_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with pytest and NumPy")
file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "cli." name ${name})
  add_test(NAME ${name} COMMAND ${TILESIM_PYTHON} -B -m pytest -q -rs -p no:cacheprovider ${script})
  # pytest exits with 5 when a whole file skips itself.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT TILESIM=$<TARGET_FILE:tilesim> SKIP_RETURN_CODE 5)
endforeach()

add_subdirectory(fuzz)
