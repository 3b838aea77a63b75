# tilesim_export(NAME): other projects know the library tilesim_NAME as tilesim::NAME.
function(tilesim_export name)
  target_compile_features(tilesim_${name} PUBLIC cxx_std_20)
  set_target_properties(tilesim_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY TILESIM_LIBRARIES tilesim_${name})
endfunction()

# tilesim_room(NAME FOLDER...): a static library tilesim_NAME of every .cpp file directly in the folders.
function(tilesim_room name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(tilesim_${name} STATIC ${sources})
  target_include_directories(tilesim_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  tilesim_export(${name})
endfunction()

# tilesim_embed(TARGET FUNCTION BASE FILE...): links the files into TARGET and defines
# `std::span<const EmbeddedFile> tilesim::FUNCTION()`, which lists them under their paths relative to BASE.
function(tilesim_embed target function base)
  set(blobs "")
  set(declarations "")
  set(entries "")
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${base} ${file})
    string(MAKE_C_IDENTIFIER "${function}_${name}" symbol)
    string(APPEND blobs ".balign 16\n.globl ${symbol}, ${symbol}_end\n${symbol}: .incbin \"${file}\"\n${symbol}_end:\n")
    string(APPEND declarations "extern \"C\" const char ${symbol}[], ${symbol}_end[];\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${symbol}_end}},\n")
  endforeach()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${function})
  file(CONFIGURE OUTPUT ${stem}_data.s CONTENT ".section .rodata\n${blobs}.section .note.GNU-stack,\"\",%progbits\n")
  file(CONFIGURE OUTPUT ${stem}.cpp CONTENT "#include \"models/interface/embedded_file.hpp\"\n${declarations}
std::span<const tilesim::EmbeddedFile> tilesim::${function}() {
  static const std::initializer_list<EmbeddedFile> files = {\n${entries}  };\n  return files;\n}\n")
  set_source_files_properties(${stem}_data.s PROPERTIES OBJECT_DEPENDS "${ARGN}")
  target_sources(${target} PRIVATE ${stem}_data.s ${stem}.cpp)
endfunction()
