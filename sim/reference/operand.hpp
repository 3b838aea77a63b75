// An op's input, as a reference reads it.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/program/host_tensor.hpp"

namespace tilesim {

// Refers to a tensor on the chip or on the host, and is cheap to copy. Reading is safe from several threads.
// T is float, double or std::int64_t. Values convert as static_cast does, and the kind that HostValues uses for the
// dtype is fastest. Buffers are resized to fit and may be reused.
class Operand {
 public:
  explicit Operand(const DeviceTensor& tensor) : spec_(&tensor.spec), device_(&tensor) {}
  Operand(const TensorSpec& spec, const HostValues& values) : spec_(&spec), host_(&values) {}

  // The same rows and columns under another shape.
  Operand seen_as(const TensorSpec& spec) const {
    Operand seen = *this;
    seen.spec_ = &spec;
    return seen;
  }

  const TensorSpec& spec() const { return *spec_; }
  const Shape& shape() const { return spec_->shape; }
  DType dtype() const { return spec_->dtype; }
  const SparseTensor* sparse() const { return device_ ? device_->sparse.get() : nullptr; }

  template <class T>
  void read(const Window& window, std::vector<T>& values) const;
  // In the kind that it is held in, so with no change of bits.
  void read(const Window& window, HostValues& values) const;
  // A window of this operand once it is broadcast to `shape`, as NumPy does.
  template <class T>
  void read_broadcast(const Shape& shape, const Window& window, std::vector<T>& values) const;

  template <class T>
  std::vector<T> all() const {
    std::vector<T> values;
    read({0, spec_->rows(), 0, spec_->columns()}, values);
    return values;
  }

 private:
  const TensorSpec* spec_;
  const DeviceTensor* device_ = nullptr;
  const HostValues* host_ = nullptr;
};

using Operands = std::vector<Operand>;

std::vector<Shape> shapes_of(const Operands& inputs);

}  // namespace tilesim
