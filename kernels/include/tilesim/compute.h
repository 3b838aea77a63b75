// The compute API of both generations. Each kernel is compiled three times, and a call does its hart's part.
#pragma once

#include "tilesim/compute/binary.h"
#include "tilesim/compute/copy.h"
#include "tilesim/compute/mailbox.h"
#include "tilesim/compute/matmul.h"
#include "tilesim/compute/pack.h"
#include "tilesim/compute/setup.h"
#include "tilesim/compute/tilize.h"

// Built-in kernels name their vector routines at run time, and compile faster without these.
#ifdef TILESIM_USER_KERNEL
#include "tilesim/compute/low_level.h"
#include "tilesim/compute/sfpu_binary.h"
#include "tilesim/compute/sfpu_unary.h"
#endif

using namespace ckernel;
