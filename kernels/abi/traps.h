// The calls that kernels hand to the models. Every device API is a thin layer over these.
//
// A trap is three instruction words, so that its operands can sit in any registers:
//   .insn i  0x0b, 0, RESULT0, RESULT1, TRAP
//   .insn r4 0x2b, 0, 0, ARG0, ARG1, ARG2, ARG3
//   .insn r4 0x2b, 0, 0, ARG4, ARG5, ARG6, ARG7
// Unused places hold x0. Its cycles come from the chip's config.
#pragma once

#include <stdint.h>

namespace tilesim::abi {

inline constexpr uint32_t kTrapOpcode = 0x0b;
inline constexpr uint32_t kTrapOperandsOpcode = 0x2b;
inline constexpr uint32_t kTrapWords = 3;

enum class Trap : uint8_t {
  // Any hart.
  Exit,         // ()
  NotModelled,  // (address of the call's name)
  AssertFail,   // (address of the condition's text)
  Print,        // (PrintItem, low word or address, high word); a line ends at '\n'
  Zone,         // (address of the name, 1 to begin or 0 to end)
  Clock,        // () -> low, high word of the cycle count
  CbReserve,    // (cb, pages)
  CbPush,       // (cb, pages)
  CbWait,       // (cb, pages)
  CbPop,        // (cb, pages)
  CbHasRoom,    // (cb, pages) -> 0 or 1
  CbHasPages,   // (cb, pages) -> 0 or 1
  MailboxSend,  // (receiving Processor, word)
  MailboxRead,  // (sending Processor) -> word
  Drain,        // (): waits for the unit that this hart drives to finish its work

  // Data-movement harts. `node` and `offset` are the high and low words of a NoC address.
  PageAddress,    // (page, aligned page bytes, base address, 1 for DRAM or 0 for L1) -> node, offset
  NocRead,        // (node, offset, L1 address, bytes, NocFlags)
  NocWrite,       // (node, offset, L1 address, bytes, NocFlags)
  NocMulticast,   // (rectangle, offset, L1 address, bytes, NocFlags, acknowledgements to expect)
  NocWriteWord,   // (node, offset, word, byte enables, NocFlags)
  NocIncrement,   // (node, offset, amount, unused, NocFlags)
  NocWait,        // (NocCounter, NocFlags: the NoC and, with kNocByTransaction, the id)
  NocDone,        // the same operands -> 0 or 1, without waiting
  SemaphoreWait,  // (L1 address, value, 1 for at least or 0 for equal)
  SemaphoreSet,   // (L1 address, value)

  // Compute harts. Each Unpack call feeds the Math call of the same name, in order.
  Init,            // (ComputeOp, 1 if it also configures the hardware as a full init does, detail for the checker)
  UnpackFormat,    // (0 for SrcA or 1 for SrcB, cb): latches that buffer's format. A matmul's left operand is SrcB.
  UnpackCopy,      // (cb, tile, CopyFlags)
  UnpackTilize,    // (cb, first page, tile column, tiles in a row): 32 row-major rows; feeds MathCopy
  UnpackBinary,    // (cb a, tile a, cb b, tile b); a cb of kFromDst is the operand that MathBinary reuses
  UnpackMatmul,    // (cb left, tile, cb right, tile, columns, rows, tiles between left rows, 1 to transpose right)
  UnpackReduce,    // (cb, tile, scaler cb, scaler tile)
  DstAcquire,      // ()
  DstCommit,       // ()
  MathCopy,        // (dst, Broadcast)
  MathBinary,      // (dst, BinaryOp, Broadcast of b, 1 to add to Dst; a multiply always does)
  MathMatmul,      // (first dst, columns, rows): a row-major block of Dst tiles
  MathReduce,      // (dst, ReduceOp, ReduceDim)
  Sfpu,            // (sfpu_call(), result dst, first, second and third operand dst, three parameters)
  DstWait,         // ()
  DstRelease,      // (): also zeroes the tiles
  PackFormat,      // (cb)
  PackRelu,        // (ReluMode, threshold as the bits of a 16-bit float)
  PackAccumulate,  // (1 to add to what L1 holds, 0 to overwrite)
  PackReduceMask,  // (ReduceDim whose result alone is kept, or ReduceDim::None)
  Pack,            // (dst, cb, page or kNextPage)
  PackUntilize,    // (dst, cb, byte offset from the write pointer, bytes between rows, rows, columns)
  // A what-if that no chip has: see structured_tile_bytes().
  UnpackStructured,  // (cb, N, M): matmuls find that buffer's tiles compressed
  Count,
};

enum class Processor : uint8_t { Riscv0, Riscv1, Unpack, Math, Pack };
inline constexpr uint32_t kProcessors = 5;

// NocFlags.
inline constexpr uint32_t kNoc1 = 1;
inline constexpr uint32_t kNocPosted = 1 << 1;         // no acknowledgement
inline constexpr uint32_t kNocLinked = 1 << 2;         // keeps its route for the next request
inline constexpr uint32_t kNocLoopback = 1 << 3;       // a multicast that also reaches its sender
inline constexpr uint32_t kNocWithState = 1 << 4;      // most command registers are already set, so it issues faster
inline constexpr uint32_t kNocByTransaction = 1 << 5;  // a wait for one transaction id only
inline constexpr uint32_t kNocSemaphore = 1 << 6;      // a write or multicast that the API calls a semaphore's
inline constexpr uint32_t kNocChannelShift = 8;        // 3 bits: the virtual channel
inline constexpr uint32_t kNocTransactionShift = 12;   // 4 bits
inline constexpr uint32_t kNocTransactions = 16;

enum class NocCounter : uint8_t { ReadsReturned, WritesAcked, WritesSent, PostedWritesSent, AtomicsAcked };

enum class ComputeOp : uint8_t { None, Copy, Transpose, Tilize, Untilize, Binary, Matmul, Reduce, Sfpu };

// CopyFlags. Int32, UInt32 and buffers with unpack_to_dest_mode go straight to Dst, keeping all 32 bits.
inline constexpr uint32_t kCopyTransposed = 1;
inline constexpr uint32_t kCopyThroughSrcB = 2;

inline constexpr uint32_t kFromDst = 0xff;
inline constexpr uint32_t kNextPage = 0xffffffff;

enum class BinaryOp : uint8_t { Add, Subtract, Multiply };
// Row repeats the tile's first row, Column its first column, Scalar its first value.
enum class Broadcast : uint8_t { None, Column, Row, Scalar };
enum class ReduceOp : uint8_t { Sum, Max };
// Row reduces each row into the first column; Column each column into the first row.
enum class ReduceDim : uint8_t { Row, Column, Scalar, None };
enum class ReluMode : uint8_t { None, Zero, MinThreshold, MaxThreshold };

}  // namespace tilesim::abi
