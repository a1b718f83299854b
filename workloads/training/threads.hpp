/// Threads take whole batches of samples, and each runs libtorch and BLAS alone: these matrices are too small
/// to share, and the two libraries' own pools would fight for the cores.
#pragma once

#include <cstddef>
#include <functional>

namespace fxsim::workloads {

/// Calls `body` with 0 to count - 1, on up to `threads` threads. An exception reaches the caller.
void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& body);

/// Sets the process up for that. Call it before any other use of libtorch.
void prepare_libtorch();

}  // namespace fxsim::workloads
