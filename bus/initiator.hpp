#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <span>
#include <tlm>

namespace fxsim::bus {

/// A TLM-2.0 initiator socket that reads and writes bursts of bytes. A response other than OK is a fault in
/// the model, and throws std::logic_error.
class Initiator : public tlm_utils::simple_initiator_socket<Initiator> {
 public:
  using simple_initiator_socket::simple_initiator_socket;

  /// These return how long from now the burst ends.
  sc_core::sc_time read(std::uint64_t address, std::span<std::uint8_t> bytes) {
    return transport(tlm::TLM_READ_COMMAND, address, bytes);
  }
  sc_core::sc_time write(std::uint64_t address, std::span<std::uint8_t> bytes) {
    return transport(tlm::TLM_WRITE_COMMAND, address, bytes);
  }
  /// An access by the host: it takes no time and is not counted.
  void debug(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes);

 private:
  sc_core::sc_time transport(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes);
  void prepare(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes);
  [[noreturn]] void refused() const;

  tlm::tlm_generic_payload payload_;
};

}  // namespace fxsim::bus
