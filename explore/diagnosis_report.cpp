#include "explore/diagnosis_report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "explore/priced_run.hpp"
#include "explore/terminal.hpp"

namespace fxsim::explore {
namespace {

using models::Need;

constexpr std::array kPlaces{"accumulator", "writeback", "state"};

/// What a layer lacks, such as "output 8 -> 10".
std::string lacks(const models::LayerDiagnosis& layer) {
  std::vector<std::string> parts;
  const auto add = [&](const char* what, const std::optional<Need>& need, bool needs_sign = false) {
    if (need && (need->needed_bits > need->bits || needs_sign)) {
      parts.push_back(fmt::format("{} {} -> {}{}{}", what, need->bits, need->needed_bits,
                                  layer.is_limited ? "+" : "", needs_sign ? " signed" : ""));
    }
  };
  add("accumulator", layer.accumulator);
  add("output", layer.output, layer.needs_sign);
  add("state", layer.state);
  if (parts.empty() && layer.first_overflow_sample) return "none of its own";
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string in_words(const models::FirstOverflow& first, const models::Results& results) {
  constexpr std::array kWords{"the accumulator", "the write-back", "a state"};
  return fmt::format(
      "sample {}{}, in {} of {}{}", first.sample,
      results.steps > 1 ? fmt::format(", step {}", first.step) : "",
      kWords.at(static_cast<std::size_t>(first.place)), printable(results.layers[first.op].name),
      first.element.empty() ? ", where it changed no result"
                            : fmt::format(": {} became {}, and should be {}", printable(first.element),
                                          first.found, first.expected));
}

}  // namespace

OrderedJson diagnosis_json(const models::Diagnosis& diagnosis, const models::Results& results) {
  OrderedJson json = OrderedJson::object();
  if (diagnosis.correct) json["accuracy_without_overflow"] = share(*diagnosis.correct, results.labelled());
  if (const auto& first = diagnosis.first_overflow) {
    OrderedJson& where =
        json["first_overflow"] = {{"layer", results.layers[first->op].name},
                                  {"sample", first->sample},
                                  {"step", first->step},
                                  {"place", kPlaces.at(static_cast<std::size_t>(first->place))}};
    if (!first->element.empty())
      where.update({{"element", first->element}, {"expected", first->expected}, {"found", first->found}});
  }
  return json;
}

OrderedJson diagnosis_json(const models::LayerDiagnosis& layer) {
  OrderedJson json = {{"relative_error", layer.relative_error},
                      {"max_error", layer.max_error},
                      {"wrong_share", share(layer.wrong_values, layer.values)}};
  for (const auto& [name, need] : {std::pair{"output", std::optional(layer.output)},
                                   {"accumulator", layer.accumulator},
                                   {"state", layer.state}}) {
    if (need) json[name] = {{"bits", need->bits}, {"needed_bits", need->needed_bits}};
  }
  json["output"]["needs_sign"] = layer.needs_sign;
  json["limited"] = layer.is_limited;
  if (layer.first_overflow_sample) json["first_overflow_sample"] = *layer.first_overflow_sample;
  return json;
}

std::string diagnosis_table(const models::Diagnosis& diagnosis, const models::Results& results) {
  constexpr const char* kTitle = "Diagnosis: each layer against the same trace with no overflow";
  if (!diagnosis.first_overflow)
    return section(kTitle,
                   "Nothing overflowed. What accuracy is lost, rounding has lost, or the model never had.\n");
  std::vector<Row> rows{{"layer", "bits that it lacks", "overflows", "from sample", "wrong", "error"}};
  for (std::size_t i = 0; i < diagnosis.layers.size(); ++i) {
    const models::LayerDiagnosis& layer = diagnosis.layers[i];
    const energy::Counters& counters = results.layers[i].counters;
    rows.push_back({printable(results.layers[i].name), lacks(layer),
                    short_count(counters.accumulator_overflows + counters.writeback_overflows),
                    layer.first_overflow_sample ? exact_count(*layer.first_overflow_sample) : "",
                    percent(share(layer.wrong_values, layer.values)),
                    fmt::format("{:.3g}", layer.relative_error)});
  }
  constexpr std::size_t kIndent = 16;
  std::string text = columns(rows, 2) + "\n" +
                     labelled("first overflow", in_words(*diagnosis.first_overflow, results), kIndent);
  if (diagnosis.correct && results.correct) {
    text += labelled(
        "accuracy",
        fmt::format("{}, and {} with no overflow", percent(share(*results.correct, results.labelled()), 2),
                    percent(share(*diagnosis.correct, results.labelled()), 2)),
        kIndent);
  }
  return section(kTitle, text);
}

}  // namespace fxsim::explore
