/// The parts of libtorch that training uses, and a few conveniences. This header is precompiled.
#pragma once

// First, or clang 14 instantiates std::vector<IValue> while IValue is still incomplete.
#include <ATen/core/ivalue.h>

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/optim/adamw.h>

#include <cstdint>
#include <span>
#include <vector>

namespace fxsim::workloads {

/// The shape of `samples` tensors of one shape, stacked.
inline std::vector<std::int64_t> batch_shape(std::int64_t samples, std::vector<std::int64_t> shape) {
  shape.insert(shape.begin(), samples);
  return shape;
}

/// A tensor over the vector's own memory. libtorch has no read-only tensors: write only to what is not const.
template <class T>
at::Tensor view_of(const std::vector<T>& values, at::IntArrayRef shape) {
  return at::from_blob(const_cast<T*>(values.data()), shape, at::dtype<T>());
}

/// The tensor must be contiguous.
template <class T = float>
std::span<T> span_of(const at::Tensor& tensor) {
  return {tensor.data_ptr<T>(), static_cast<std::size_t>(tensor.numel())};
}

}  // namespace fxsim::workloads
