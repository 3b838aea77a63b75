// The standard headers that the vendor's API brings in, and that kernels therefore use without including them.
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
