// The tables that the vendor generates for each kernel, with an entry for each circular buffer.
#pragma once

#include "tilesim/circular_buffers.h"

namespace tilesim {

template <auto kEntry>
struct BufferTable {
  TILESIM_API constexpr uint32_t operator[](uint32_t cb) const { return word_of(kEntry(cb)); }
};

constexpr DataFormat format_of(uint32_t cb) { return get_dataformat(cb); }
constexpr uint32_t tile_size_of(uint32_t cb) { return get_tile_size(cb); }
constexpr uint32_t faces_across(uint32_t) { return abi::kTileSide / abi::kFaceSide; }

}  // namespace tilesim

inline constexpr tilesim::BufferTable<tilesim::format_of> unpack_src_format, pack_dst_format;
inline constexpr tilesim::BufferTable<tilesim::tile_size_of> unpack_tile_size, pack_tile_size;
inline constexpr tilesim::BufferTable<get_tile_r_dim> unpack_tile_r_dim, pack_tile_r_dim;
inline constexpr tilesim::BufferTable<get_tile_c_dim> unpack_tile_c_dim, pack_tile_c_dim;
inline constexpr tilesim::BufferTable<get_face_r_dim> unpack_tile_face_r_dim, pack_tile_face_r_dim;
inline constexpr tilesim::BufferTable<get_tile_num_faces> unpack_tile_num_faces, pack_tile_num_faces;
inline constexpr tilesim::BufferTable<tilesim::faces_across> unpack_num_faces_r_dim, unpack_num_faces_c_dim,
    pack_num_faces_r_dim, pack_num_faces_c_dim;
