// A kernel's arguments as the structs of args/, where they lie in L1.
#pragma once

#include "tilesim/arguments.h"

template <class Struct>
TILESIM_API const Struct& own_arguments() {
  return *reinterpret_cast<const Struct*>(get_arg_addr(0));
}

template <class Struct>
TILESIM_API const Struct& common_arguments() {
  return *reinterpret_cast<const Struct*>(get_common_arg_addr(0));
}
