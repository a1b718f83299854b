#include "workloads/training/threads.hpp"

#include <ATen/Parallel.h>
#include <cblas.h>
#include <malloc.h>

#include <atomic>
#include <future>
#include <vector>

namespace fxsim::workloads {

void for_each_index(std::size_t count, int threads, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    at::init_num_threads();
    for (std::size_t index = next++; index < count; index = next++) body(index);
  };
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < std::min<std::size_t>(threads, count); ++i) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& other : others) other.get();
}

void prepare_libtorch() {
  at::set_num_threads(1);
  openblas_set_num_threads(1);
  // Every step frees and allocates the same tensors: keep their pages instead of faulting them in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 512 << 20);
}

}  // namespace fxsim::workloads
