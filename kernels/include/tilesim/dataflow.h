// The data-movement API of both generations.
#pragma once

#include "tilesim/common.h"

#ifndef COMPILE_FOR_TRISC
#include "tilesim/dataflow/noc_addresses.h"
#include "tilesim/dataflow/noc_stateful.h"
#include "tilesim/dataflow/noc_transfers.h"
// These need to know the chip, which the build does not.
#ifdef TILESIM_USER_KERNEL
#include "tilesim/dataflow/tensor_accessor.h"
#endif
#endif
