# Cross-compiles the built-in kernels and embeds them, and lays out share/tilesim, where users' kernels find the same
# headers, flags and runtime library.
find_program(KERNEL_COMPILER riscv64-unknown-elf-g++ REQUIRED)
find_path(NEWLIB_HEADERS _newlib_version.h PATH_SUFFIXES newlib REQUIRED)

set(resources ${PROJECT_BINARY_DIR}/share/tilesim)
file(MAKE_DIRECTORY ${resources})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${resources}/kernels SYMBOLIC)
include(forwarding_headers.cmake)

# The cross-compiler comes without a C++ library, so kernels use the host's headers over newlib's.
set(library_includes ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
list(FILTER library_includes INCLUDE REGEX "/c\\+\\+/")
list(APPEND library_includes ${NEWLIB_HEADERS})
list(TRANSFORM library_includes PREPEND "-isystem ")
list(JOIN library_includes " " library_includes)
configure_file(compiler.flags.in ${resources}/compiler.flags @ONLY)

set(compile ${KERNEL_COMPILER} -iprefix ${resources}/ @${resources}/compiler.flags -Wall -Wextra)
if(TILESIM_WERROR)
  list(APPEND compile -Werror)
endif()
set(link_inputs ${resources}/runtime.o ${CMAKE_CURRENT_SOURCE_DIR}/runtime/kernel.ld)

add_custom_command(OUTPUT ${resources}/runtime.o
  COMMAND ${compile} -g0 -fno-builtin -MMD -MF runtime.d -c ${CMAKE_CURRENT_SOURCE_DIR}/runtime/runtime.cpp
          -o ${resources}/runtime.o
  DEPENDS runtime/runtime.cpp ${resources}/compiler.flags DEPFILE runtime.d VERBATIM)

# Builds builtin/SOURCE as SOURCE.VARIANT, the name under which sim/runtime looks for it.
function(add_builtin source variant)
  set(elf ${CMAKE_CURRENT_BINARY_DIR}/${source}.${variant})
  add_custom_command(OUTPUT ${elf}
    COMMAND ${compile} ${ARGN} -I ${CMAKE_CURRENT_SOURCE_DIR}/builtin -include tilesim/prelude.h -MMD -MF ${elf}.d ${CMAKE_CURRENT_SOURCE_DIR}/builtin/${source}
            ${resources}/runtime.o -T ${resources}/kernels/runtime/kernel.ld -lgcc -o ${elf}
    DEPENDS builtin/${source} ${link_inputs} DEPFILE ${elf}.d COMMENT "Kernel ${source}.${variant}" VERBATIM)
  set(elves ${elves} ${elf} PARENT_SCOPE)
endfunction()

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/dataflow ${CMAKE_CURRENT_BINARY_DIR}/compute)
file(GLOB movers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/builtin builtin/dataflow/*.cpp)
foreach(source IN LISTS movers)
  add_builtin(${source} noc0 -DTILESIM_PROCESSOR=1 -DNOC_INDEX=0)
  add_builtin(${source} noc1 -DTILESIM_PROCESSOR=0 -DNOC_INDEX=1)
endforeach()
file(GLOB computers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/builtin builtin/compute/*.cpp)
foreach(source IN LISTS computers)
  add_builtin(${source} unpack -DTILESIM_PROCESSOR=2)
  add_builtin(${source} math -DTILESIM_PROCESSOR=3)
  add_builtin(${source} pack -DTILESIM_PROCESSOR=4)
endforeach()

add_library(tilesim_kernels STATIC)
tilesim_export(kernels)
target_include_directories(tilesim_kernels PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(tilesim_kernels INTERFACE TILESIM_KERNEL_COMPILER="${KERNEL_COMPILER}")
tilesim_embed(tilesim_kernels embedded_kernels ${CMAKE_CURRENT_BINARY_DIR} ${elves})

install(DIRECTORY abi builtin include runtime DESTINATION share/tilesim/kernels)
install(DIRECTORY ${resources}/forwarding DESTINATION share/tilesim)
install(FILES ${resources}/compiler.flags ${resources}/runtime.o DESTINATION share/tilesim)
