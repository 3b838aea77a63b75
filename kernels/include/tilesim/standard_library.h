// The standard headers that the vendor's API brings in, and that kernels therefore use without including them, and the
// parts of the API that need them.
#pragma once

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <limits>
#include <new>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#ifndef COMPILE_FOR_TRISC
#include "tilesim/dataflow/accessor_tuples.h"
#endif
