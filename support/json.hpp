#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace fxsim {

/// What we read: keys are found in logarithmic time, however many a file has.
using Json = nlohmann::json;
/// What we write: keys stay in the order that they were given.
using OrderedJson = nlohmann::ordered_json;

inline constexpr std::size_t kMaxJsonDepth = 32;

/// Parses JSON (a BOM and comments are allowed). Refuses repeated keys and nesting past kMaxJsonDepth.
[[nodiscard]] Json parse_json(std::string_view text, std::string_view file);
[[nodiscard]] Json read_json(const std::filesystem::path& path);

/// Indented text with a final newline. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_text(const OrderedJson& json);

/// A value in a user's document, and where it stands, so that every complaint names the file and the place.
/// It refers to the document, which must outlive it.
class Node {
 public:
  Node(const Json& json, std::string file, std::string place = {})
      : json_(&json), file_(std::move(file)), place_(std::move(place)) {}

  [[nodiscard]] const Json& json() const { return *json_; }
  /// "file: place".
  [[nodiscard]] std::string where() const;
  /// The same value, with a name after its place: `ops[3] "fc2"`.
  [[nodiscard]] Node named(std::string_view name) const;

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    fxsim::fail("{}: {}", where(), fmt::format(format, std::forward<Args>(args)...));
  }
  /// Fails with "expected <what>, but found <this value>".
  [[noreturn]] void expected(std::string_view what) const;

  // Each of these fails unless the value is of the kind that it asks for.
  [[nodiscard]] std::int64_t integer(std::int64_t min, std::int64_t max) const;
  [[nodiscard]] double number(double min, double max) const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::vector<Node> items() const;
  /// A flat list of integers. Unlike items(), this costs no more memory than the numbers.
  [[nodiscard]] std::vector<std::int64_t> integers(std::int64_t min, std::int64_t max) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::optional<Node> find(std::string_view key) const;
  [[nodiscard]] Node at(std::string_view key) const;

  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_text() const;

 private:
  [[nodiscard]] Node item(std::size_t index) const;

  const Json* json_;
  std::string file_;
  std::string place_;
};

}  // namespace fxsim
