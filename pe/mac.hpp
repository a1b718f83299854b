#pragma once

#include <deque>
#include <systemc>

#include "fixed/arithmetic.hpp"

namespace fxsim::pe {

/// One fixed-point multiply-accumulate unit.
///
/// Timing, in enabled clock edges: a product is added `pipeline_stages - 1` edges after its operands. If they
/// were marked `last`, the finished sum is at `total` before that edge, with `done` high, and the accumulator
/// then starts from zero.
class Mac : public sc_core::sc_module {
 public:
  sc_core::sc_in<bool> clock{"clock"};
  sc_core::sc_in<bool> enable{"enable"};
  sc_core::sc_in<fixed::Value> input{"input"};
  sc_core::sc_in<fixed::Value> weight{"weight"};
  sc_core::sc_in<bool> last{"last"};
  sc_core::sc_out<std::int64_t> total{"total"};
  sc_core::sc_out<bool> done{"done"};

  SC_HAS_PROCESS(Mac);
  Mac(const sc_core::sc_module_name& name, fixed::Accumulator accumulator, int pipeline_stages)
      : sc_module(name), accumulator_(accumulator), pipeline_(pipeline_stages - 1) {
    SC_METHOD(add);
    sensitive << input << weight << last << clocked_;
    SC_METHOD(on_edge);
    sensitive << clock.pos();
    dont_initialize();
  }

  [[nodiscard]] std::int64_t sum() const { return sum_; }

 private:
  struct Product {
    std::int64_t value = 0;
    bool last = false;
  };

  [[nodiscard]] Product multiply() const { return {std::int64_t{input.read()} * weight.read(), last.read()}; }

  void add() {
    const Product product = pipeline_.empty() ? multiply() : pipeline_.front();
    total = accumulator_.keep(sum_ + product.value);
    done = product.last;
  }

  void on_edge() {
    if (!enable) return;
    sum_ = done ? 0 : total.read();
    pipeline_.push_back(multiply());
    pipeline_.pop_front();
    clocked_.notify(sc_core::SC_ZERO_TIME);
  }

  fixed::Accumulator accumulator_;
  std::deque<Product> pipeline_;
  std::int64_t sum_ = 0;
  sc_core::sc_event clocked_;
};

}  // namespace fxsim::pe
