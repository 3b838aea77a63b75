// NumPy's .npy files, versions 1 to 3. Every function throws bad_input naming the file.
#pragma once

#include <string>

#include "sim/program/host_tensor.hpp"

namespace tilesim {

Shape read_npy_shape(const std::string& path);
DType read_npy_dtype(const std::string& path);
HostTensor read_npy(const std::string& path);

// These two stream. The file's shape must be the tensor's, and its values convert to the tensor's dtype.
void load_npy(const std::string& path, const DeviceTensor& tensor, Padding padding = Padding::Poison);
void write_npy(const std::string& path, const DeviceTensor& tensor);

// bf16 and block floats are written as float32.
DType npy_dtype_of(DType dtype);

}  // namespace tilesim
