#include "pe/reference_array.hpp"

namespace fxsim::pe {
namespace {

using sc_core::sc_gen_unique_name;
using sc_core::sc_signal;

template <class T>
class ShiftRegister : public sc_core::sc_module {
 public:
  sc_signal<T> out{"out"};

  SC_HAS_PROCESS(ShiftRegister);
  ShiftRegister(const sc_core::sc_module_name& name, std::size_t stages, const sc_signal<T>& in,
                const sc_signal<bool>& clock, const sc_signal<bool>& enable)
      : sc_module(name), in_(in), enable_(enable), stages_(stages) {
    SC_METHOD(on_edge);
    sensitive << clock.posedge_event();
    dont_initialize();
  }

 private:
  void on_edge() {
    if (!enable_) return;
    stages_.push_back(in_);
    stages_.pop_front();
    out = stages_.front();
  }

  const sc_signal<T>& in_;
  const sc_signal<bool>& enable_;
  std::deque<T> stages_;
};

}  // namespace

ProcessingElement::ProcessingElement(const sc_core::sc_module_name& name, fixed::Accumulator accumulator,
                                     int pipeline_stages, sc_signal<bool>& clock, sc_signal<bool>& enable)
    : sc_module(name), mac("mac", accumulator, pipeline_stages) {
  mac.clock(clock);
  mac.enable(enable);
  mac.total(total_);
  mac.done(done_);
  SC_METHOD(drive_leaving);
  sensitive << release << moving_;
  SC_METHOD(on_edge);
  sensitive << clock.posedge_event();
  dont_initialize();
}

void ProcessingElement::on_edge() {
  if (!mac.enable) return;
  input = mac.input;
  weight = mac.weight;
  last = mac.last;
  finished = done_;
  moving_ = leaving_above;
  if (done_) {
    result = total_;
  } else if (leaving_above) {
    result = result_above;
  }
}

template <class T>
sc_signal<T>& ReferenceArray::delayed(sc_signal<T>& from, std::size_t stages) {
  if (stages == 0) return from;
  auto delay = std::make_unique<ShiftRegister<T>>(sc_gen_unique_name("delay"), stages, from, clock, enable);
  sc_signal<T>& out = delay->out;
  delays_.push_back(std::move(delay));
  return out;
}

ReferenceArray::ReferenceArray(const sc_core::sc_module_name& name, const ArrayShape& shape,
                               fixed::Accumulator accumulator)
    : sc_module(name), inputs("inputs", shape.rows), weights("weights", shape.cols) {
  for (std::size_t n = 0; n < shape.rows * shape.cols; ++n) {
    pes_.push_back(std::make_unique<ProcessingElement>(sc_gen_unique_name("pe"), accumulator,
                                                       shape.pipeline_stages, clock, enable));
  }
  const auto at = [&](std::size_t i, std::size_t j) -> ProcessingElement& {
    return *pes_[i * shape.cols + j];
  };
  for (std::size_t j = 0; j < shape.cols; ++j) {
    ProcessingElement& bottom = at(shape.rows - 1, j);
    for (std::size_t i = 0; i < shape.rows; ++i) {
      ProcessingElement& element = at(i, j);
      element.mac.input(j == 0 ? delayed(inputs[i], i) : at(i, j - 1).input);
      element.mac.last(j == 0 ? delayed(last, i) : at(i, j - 1).last);
      element.mac.weight(i == 0 ? delayed(weights[j], j) : at(i - 1, j).weight);
      element.result_above(i == 0 ? no_result_ : at(i - 1, j).result);
      element.leaving_above(i == 0 ? never_ : at(i - 1, j).leaving);
      element.release(bottom.finished);
    }
    results_.push_back(&delayed(bottom.result, shape.cols - 1 - j));
  }
}

}  // namespace fxsim::pe
