#include "support/json.hpp"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "support/files.hpp"
#include "support/text.hpp"

namespace fxsim {
namespace {

/// Finds what the parser would let through: a repeated key, which would silently replace the first, and
/// nesting that would overflow the stack later.
class StructureCheck final : public nlohmann::json_sax<Json> {
 public:
  explicit StructureCheck(std::string_view file) : file_(file) {}

  bool null() override { return value(); }
  bool boolean(bool /*unused*/) override { return value(); }
  bool number_integer(number_integer_t /*unused*/) override { return value(); }
  bool number_unsigned(number_unsigned_t /*unused*/) override { return value(); }
  bool number_float(number_float_t /*unused*/, const string_t& /*unused*/) override { return value(); }
  bool string(string_t& /*unused*/) override { return value(); }
  bool binary(binary_t& /*unused*/) override { return value(); }
  bool start_object(std::size_t /*unused*/) override { return open(); }
  bool start_array(std::size_t /*unused*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    levels_.back().key = name;
    if (!levels_.back().keys.insert(name).second) fail("{}: {}: the key is given twice", file_, place());
    return true;
  }

  bool parse_error(std::size_t /*unused*/, const string_t& /*unused*/,
                   const Json::exception& error) override {
    const std::string_view message = error.what();
    constexpr std::size_t kLongest = 240;
    fail("{}: {}{}not valid JSON: {}", file_, place(), levels_.empty() ? "" : ": ",
         message.substr(message.find(' ') + 1, kLongest));
  }

 private:
  struct Level {
    std::set<std::string> keys;
    std::string key;
    std::size_t values = 0;
  };

  bool value() {
    if (!levels_.empty()) ++levels_.back().values;
    return true;
  }
  bool open() {
    if (levels_.size() == kMaxJsonDepth) {
      fail("{}: {}: nested more than {} deep", file_, place(), kMaxJsonDepth);
    }
    levels_.emplace_back();
    return true;
  }
  bool close() {
    levels_.pop_back();
    return value();
  }
  [[nodiscard]] std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      path += level.keys.empty() ? fmt::format("[{}]", level.values) : (path.empty() ? "" : ".") + level.key;
    }
    return path;
  }

  std::string_view file_;
  std::vector<Level> levels_;
};

/// 8.0 counts as 8, as it does in JSON Schema.
std::optional<std::int64_t> whole(const Json& json, std::int64_t min, std::int64_t max) {
  if (!json.is_number()) return std::nullopt;
  const auto real = json.get<double>();
  if (real != std::floor(real) || std::abs(real) >= 0x1p63) return std::nullopt;
  const auto value = json.get<std::int64_t>();
  return value < min || value > max ? std::nullopt : std::optional(value);
}

}  // namespace

Json parse_json(std::string_view text, std::string_view file) {
  require_text(text, file);
  StructureCheck check(file);
  Json::sax_parse(text, &check, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
}

Json read_json(const std::filesystem::path& path) {
  return parse_json(MappedFile(path).bytes(), path.string());
}

std::string to_text(const OrderedJson& json) {
  return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

std::string Node::where() const { return place_.empty() ? file_ : file_ + ": " + place_; }

Node Node::named(std::string_view name) const { return {*json_, file_, place_ + " " + quote(name)}; }

void Node::expected(std::string_view what) const {
  std::string found = json_->is_array() ? "a list" : "an object";
  if (json_->is_primitive()) found = is_text() ? "the text " + quote(text()) : json_->dump();
  fail("expected {}, but found {}", what, found);
}

std::int64_t Node::integer(std::int64_t min, std::int64_t max) const {
  if (const auto value = whole(*json_, min, max)) return *value;
  expected(fmt::format("a whole number from {} to {}", min, max));
}

double Node::number(double min, double max) const {
  if (json_->is_number() && json_->get<double>() >= min && json_->get<double>() <= max) return *json_;
  expected(fmt::format("a number from {} to {}", min, max));
}

bool Node::boolean() const {
  if (!json_->is_boolean()) expected("true or false");
  return *json_;
}

const std::string& Node::text() const {
  if (!is_text()) expected("text in quotes");
  return json_->get_ref<const std::string&>();
}

Node Node::item(std::size_t index) const {
  return {(*json_)[index], file_, fmt::format("{}[{}]", place_, index)};
}

std::vector<Node> Node::items() const {
  if (!is_list()) expected("a list");
  std::vector<Node> nodes;
  nodes.reserve(json_->size());
  for (std::size_t i = 0; i < json_->size(); ++i) nodes.push_back(item(i));
  return nodes;
}

std::vector<std::int64_t> Node::integers(std::int64_t min, std::int64_t max) const {
  if (!is_list()) expected("a flat list of whole numbers");
  std::vector<std::int64_t> values(json_->size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto value = whole((*json_)[i], min, max);
    values[i] = value ? *value : item(i).integer(min, max);
  }
  return values;
}

std::vector<std::string> Node::keys() const {
  if (!json_->is_object()) expected("an object");
  std::vector<std::string> names;
  for (const auto& member : json_->items()) names.push_back(member.key());
  return names;
}

std::optional<Node> Node::find(std::string_view key) const {
  if (!json_->is_object()) expected("an object");
  const auto member = json_->find(key);
  if (member == json_->end()) return std::nullopt;
  const std::string_view separator = place_.empty() ? "" : place_.ends_with('"') ? ": " : ".";
  return Node(*member, file_, fmt::format("{}{}{}", place_, separator, key));
}

Node Node::at(std::string_view key) const {
  if (auto member = find(key)) return *std::move(member);
  fail("the key {} is missing", quote(key));
}

bool Node::is_list() const { return json_->is_array(); }
bool Node::is_text() const { return json_->is_string(); }

}  // namespace fxsim
