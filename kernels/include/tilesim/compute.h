// The compute API of both generations. Each kernel is compiled three times, and a call does its hart's part.
#pragma once

#include "tilesim/compute/binary.h"
#include "tilesim/compute/copy.h"
#include "tilesim/compute/matmul.h"
#include "tilesim/compute/pack.h"
#include "tilesim/compute/reduce.h"
#include "tilesim/compute/setup.h"
#include "tilesim/compute/tilize.h"

using namespace ckernel;
