#include "bus/initiator.hpp"

#include <stdexcept>
#include <string>

namespace fxsim::bus {

void Initiator::prepare(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes) {
  payload_.set_command(command);
  payload_.set_address(address);
  payload_.set_data_ptr(bytes.data());
  payload_.set_data_length(bytes.size());
  payload_.set_streaming_width(bytes.size());
  payload_.set_dmi_allowed(false);
  payload_.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

sc_core::sc_time Initiator::transport(tlm::tlm_command command, std::uint64_t address,
                                      std::span<std::uint8_t> bytes) {
  prepare(command, address, bytes);
  sc_core::sc_time delay;
  (*this)->b_transport(payload_, delay);
  if (!payload_.is_response_ok()) refused();
  return delay;
}

void Initiator::debug(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes) {
  prepare(command, address, bytes);
  if ((*this)->transport_dbg(payload_) != bytes.size()) refused();
}

void Initiator::refused() const {
  throw std::logic_error(std::string(name()) + ": " + payload_.get_response_string() + " at address " +
                         std::to_string(payload_.get_address()));
}

}  // namespace fxsim::bus
