// Included ahead of every kernel, as the vendor's firmware includes its API. TILESIM_PROCESSOR is an abi::Processor.
#pragma once

#define KERNEL_BUILD 1

#if TILESIM_PROCESSOR == 0
#define COMPILE_FOR_BRISC 1
#elif TILESIM_PROCESSOR == 1
#define COMPILE_FOR_NCRISC 1
#elif TILESIM_PROCESSOR == 2
#define COMPILE_FOR_TRISC 0
#define TRISC_UNPACK 1
#define UCK_CHLKC_UNPACK 1
#elif TILESIM_PROCESSOR == 3
#define COMPILE_FOR_TRISC 1
#define TRISC_MATH 1
#define UCK_CHLKC_MATH 1
#else
#define COMPILE_FOR_TRISC 2
#define TRISC_PACK 1
#define UCK_CHLKC_PACK 1
#endif

// `namespace NAMESPACE { void MAIN { ... } }` defines the same function as `void kernel_main()`.
#define NAMESPACE tilesim_kernel
#define MAIN kernel_main()
extern "C" [[gnu::used]] void kernel_main();
namespace NAMESPACE {
extern "C" void kernel_main();
}

#ifdef COMPILE_FOR_TRISC
#include "tilesim/common.h"
#else
#include "tilesim/dataflow.h"
#endif

#ifdef TILESIM_HAS_BINDINGS
#include "tilesim/bindings.h"
#endif
