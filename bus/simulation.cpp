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

}  // namespace fxsim::bus
