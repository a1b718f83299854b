#include "workloads/commands/spiking_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace fxsim::workloads {
namespace {

void warn(const OrderedJson& report) {
  constexpr double kLargeError = 0.5;
  if (report["labelled"] == true && report["calibration"]["held_out"] == false) {
    fmt::print(stderr,
               "warning: the data has no training split, so it calibrated itself; give --calibration PATH "
               "before you quote its accuracy\n");
  }
  for (const OrderedJson& layer : report["layers"]) {
    if (layer.value("firing_rate", 1.0) != 0) continue;
    fmt::print(stderr, "warning: {} never fires on the calibration samples, even in float; check {}\n",
               quote(layer["name"].get<std::string>()),
               report["assumed"].contains("dt") ? "--dt and --framework" : "the data's scale");
  }
  if (report["calibration"]["relative_error"] > kLargeError) {
    fmt::print(
        stderr,
        "warning: the quantized network is far from the float one; try more --state-bits or --weight-bits\n");
  }
}

void print_text(const OrderedJson& report) {
  const auto text = [](const OrderedJson& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  const OrderedJson& assumed = report["assumed"];
  if (assumed.contains("dt")) {
    fmt::print("assumed: --dt {:g} --reset {} --fire {} --integration {} --norm-input {}\n",
               assumed["dt"].get<double>(), text(assumed["reset"]), text(assumed["fire"]),
               text(assumed["integration"]), text(assumed["norm_input"]));
  }
  fmt::print("assumed: the data is {}\n", text(assumed["data"]));
  for (const OrderedJson& note : assumed["notes"]) fmt::print("assumed: {}\n", text(note));
  for (const OrderedJson& layer : report["layers"]) {
    std::vector<std::string> widths;
    for (const auto& width : layer["channels_by_bits"].items()) {
      widths.push_back(fmt::format("{} at {} bits", text(width.value()), width.key()));
    }
    fmt::print("node {}: {} states; channels: {}\n", text(layer["name"]), text(layer["states"]),
               fmt::join(widths, ", "));
  }
  const OrderedJson& calibration = report["calibration"];
  fmt::print(
      "calibrated on {} samples of {}: the float network's class in {} of {}, and its summed outputs within "
      "{:.1f}%\n",
      text(calibration["samples"]), text(calibration["source"]), text(calibration["same_class"]),
      text(calibration["compared"]), 100 * calibration["relative_error"].get<double>());
  fmt::print("wrote {} and {}: {}-bit weights, states of {:.2f} bits on average, {} samples of {} steps\n",
             text(report["trace"]), text(report["payload"]), text(report["quantization"]["weight_bits"]),
             report["average_state_bits"].get<double>(), text(report["samples"]), text(report["steps"]));
}

}  // namespace

void print_spiking_report(const OrderedJson& report, bool as_json) {
  warn(report);
  if (as_json) return fmt::print("{}", to_text(report));
  print_text(report);
}

}  // namespace fxsim::workloads
