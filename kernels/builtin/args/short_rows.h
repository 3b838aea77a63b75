// Arguments of the kernel that rearranges the columns of interleaved row-major tensors with short rows.
//
// Rows that are `banks` apart follow each other in one bank, so a batch of those is one transfer. The common arguments
// are ShortRowsArgs, a ColumnSource for each column of the output, and the pages of the output and of each source.
#pragma once

#include <stdint.h>

namespace tilesim::args {

struct ShortRowsArgs {
  uint32_t rows, banks, batch_rows;
  uint32_t batch_bytes;  // in L1, for the output and for each source
  uint32_t sources;
  uint32_t columns, value_bytes;
  uint32_t fill_low, fill_high;
};

inline constexpr uint32_t kNoSource = ~0U;

struct ColumnSource {
  uint32_t source;  // or kNoSource for the fill
  uint32_t offset;  // in its row
};

}  // namespace tilesim::args
