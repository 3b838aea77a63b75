# TILESIM_SANITIZE: AddressSanitizer and UndefinedBehaviorSanitizer, which stop at their first finding. With Clang the
# code also reports its coverage, so the same build serves the fuzzer.
option(TILESIM_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

# For the rooms whose loops run over tensors' values.
set(hot_loop_options -O3 -fno-trapping-math)

if(TILESIM_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
  set(hot_loop_options -fno-trapping-math)
  set(sanitizers address,undefined,float-cast-overflow)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${sanitizers}> -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${sanitizers})
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(can_fuzz TRUE)
    # Comparisons in the loops over values would take most of the time, and steer nothing.
    list(APPEND hot_loop_options -fno-sanitize-coverage=trace-cmp)
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=fuzzer-no-link>)
  endif()
endif()
