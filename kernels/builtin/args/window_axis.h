// One spatial dimension of a convolution's window.
#pragma once

#include <stdint.h>

namespace tilesim::args {

struct WindowAxis {
  uint32_t size, outputs, taps, stride, dilation, before;
};

}  // namespace tilesim::args
