/// The DMA's command: move a matrix between DRAM and one buffer of an SRAM.
#pragma once

#include <cstdint>

#include "energy/counters.hpp"
#include "fixed/format.hpp"

namespace fxsim::memory {

/// Elements that follow each other in DRAM: `count` runs of `elements`, each `stride` after the last.
struct Runs {
  std::uint64_t count;
  std::uint64_t elements;
  std::uint64_t stride;
};

struct Transfer {
  bool is_store = false;
  energy::Memory sram = energy::kInput;
  int buffer = 0;
  /// From the buffer's start.
  std::uint64_t sram_byte = 0;
  int bits = 8;

  /// The matrix has `lines` lines of `length` elements. In DRAM, element (l, e) is element
  /// `first + l * line_stride + e * element_stride` of the tensor at `dram_byte`. One of the strides is 1.
  std::uint64_t dram_byte = 0;
  std::uint64_t first = 0;
  std::uint64_t lines = 1;
  std::uint64_t length = 1;
  std::uint64_t line_stride = 0;
  std::uint64_t element_stride = 1;

  /// In the SRAM the elements lie in the order that a unit streams them, so no access meets a bank conflict:
  /// `panel` lines at a time, and within a panel, element 0 of each line, then element 1 of each, and so on.
  std::uint64_t panel = 1;
  /// Each block of this many elements of a line runs backwards, as a fold's rows leave the array.
  std::uint64_t reversed = 1;

  [[nodiscard]] std::uint64_t elements() const { return lines * length; }
  [[nodiscard]] std::uint64_t sram_bytes() const { return fixed::ceil_div(elements() * bits, 8); }
  /// Whether DRAM holds it line by line, and not element 0 of each line first.
  [[nodiscard]] bool by_lines() const { return element_stride == 1; }
  [[nodiscard]] Runs runs() const {
    const Runs parts = by_lines() ? Runs{lines, length, line_stride} : Runs{length, lines, element_stride};
    return parts.stride == parts.elements ? Runs{1, elements(), 0} : parts;
  }
  /// Which element of the tensor the SRAM's element `index` is.
  [[nodiscard]] std::uint64_t tensor_element(std::uint64_t index) const {
    const std::uint64_t line = index / (panel * length) * panel;
    const std::uint64_t width = std::min(panel, lines - line);
    const std::uint64_t place = (index - line * length) / width;
    const std::uint64_t block = place / reversed * reversed;
    const std::uint64_t element = std::min(block + reversed, length) - 1 - (place - block);
    return first + (line + (index - line * length) % width) * line_stride + element * element_stride;
  }

  friend bool operator==(const Transfer&, const Transfer&) = default;
};

}  // namespace fxsim::memory
