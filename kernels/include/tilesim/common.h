// What data-movement and compute kernels share.
#pragma once

#include "tilesim/arguments.h"
#include "tilesim/circular_buffers.h"
#include "tilesim/constants.h"
#include "tilesim/debug.h"
#include "tilesim/trap.h"

#ifdef TILESIM_CB_FORMATS
#include "tilesim/buffer_tables.h"
#endif
