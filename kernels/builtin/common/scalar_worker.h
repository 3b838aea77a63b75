// What the kernels that compute on a data-movement core start with.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "args/scalar_math.h"
#include "common/argument_structs.h"

namespace tilesim::builtin {

template <class T>
FORCE_INLINE T* at(uint32_t address) {
  return reinterpret_cast<T*>(address);
}

struct ScalarWorker {
  ScalarWorker() {
    const args::ScalarShare share = own_arguments<args::ScalarShare>();
    cb_reserve_back(share.buffer, 1);
    memory = (get_write_ptr(share.buffer) + args::kScalarAlignment - 1) & -args::kScalarAlignment;
    first_unit = share.first_unit;
    end_unit = share.first_unit + share.units;
  }

  uint32_t memory;  // its own L1, aligned
  uint32_t first_unit;
  uint32_t end_unit;
};

}  // namespace tilesim::builtin
