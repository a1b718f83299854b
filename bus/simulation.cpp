#include "bus/simulation.hpp"

#include <utility>

/// The SystemC library has a main() that calls this, and does not link without it. Our programs have their
/// own.
extern "C" [[gnu::weak]] int sc_main(int /*argc*/, char* /*argv*/[]) { return 1; }  // NOLINT(*-c-arrays)

namespace fxsim::bus {

Simulation::Simulation()
    : outer_(sc_core::sc_curr_simcontext), context_(std::make_unique<sc_core::sc_simcontext>()) {
  sc_core::sc_curr_simcontext = context_.get();
  // The kernel prints its notes on standard output, which is for results.
  sc_core::sc_report_handler::set_actions(sc_core::SC_INFO, sc_core::SC_DO_NOTHING);
  sc_core::sc_report_handler::set_actions(sc_core::SC_ID_NO_SC_START_ACTIVITY_, sc_core::SC_DO_NOTHING);
}

Simulation::~Simulation() {
  context_.reset();
  sc_core::sc_curr_simcontext = outer_;
}

sc_core::sc_trace_file* open_vcd(std::filesystem::path path) {
  // SystemC adds the extension itself.
  sc_core::sc_trace_file* file = sc_core::sc_create_vcd_trace_file(path.replace_extension().c_str());
  file->set_time_unit(1, sc_core::SC_PS);
  return file;
}

}  // namespace fxsim::bus
