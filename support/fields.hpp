/// A key of a JSON document is declared once, as a Field bound to the variable that it fills. Reading,
/// writing, the JSON Schema and the reference tables all follow from that declaration. The variable's value
/// before reading is the key's default.
#pragma once

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/json.hpp"

namespace fxsim {

struct Field {
  std::string name;
  std::string help;
  /// The JSON Schema of the value, as text.
  std::string schema;
  std::function<void(const Node&)> read;
  /// Sets its argument to the value. Absent, or leaving it null, means that there is none to show.
  std::function<void(OrderedJson&)> write{};
  /// The keys of an object.
  std::vector<Field> members{};
  bool is_required = false;

  [[nodiscard]] Field required() && {
    is_required = true;
    return std::move(*this);
  }
};
using Fields = std::vector<Field>;

/// Fills the variables from an object. An unknown key is an error that suggests the nearest name.
void read_fields(const Node& object, const Fields& fields);
[[nodiscard]] OrderedJson write_fields(const Fields& fields);
[[nodiscard]] OrderedJson schema_of(const Fields& fields);
/// The schema of a whole file.
[[nodiscard]] OrderedJson document_schema(std::string_view title, const Fields& fields);
/// A Markdown table of every key, with its values, default and help.
[[nodiscard]] std::string reference_of(const Fields& fields);

namespace field {

namespace detail {
Field integer(std::string name, std::int64_t min, std::int64_t max, std::string help, bool allow_auto,
              std::function<void(std::optional<std::int64_t>)> set,
              std::function<std::optional<std::int64_t>()> get);
Field choice(std::string name, std::vector<std::string> words, std::string help,
             std::function<void(std::size_t)> set, std::function<std::size_t()> get);
}  // namespace detail

template <std::integral T>
Field integer(std::string name, T& value, std::int64_t min, std::int64_t max, std::string help) {
  return detail::integer(
      std::move(name), min, max, std::move(help), false, [&value](auto v) { value = static_cast<T>(*v); },
      [&value] { return static_cast<std::int64_t>(value); });
}

/// An integer, or "auto", which leaves `value` empty.
Field integer_or_auto(std::string name, std::optional<int>& value, int min, int max, std::string help);

/// One of `words`, in any letter case. The enumerators stand in the order of the words.
template <class Enum>
Field choice(std::string name, Enum& value, std::vector<std::string> words, std::string help) {
  return detail::choice(
      std::move(name), std::move(words), std::move(help),
      [&value](std::size_t index) { value = static_cast<Enum>(index); },
      [&value] { return static_cast<std::size_t>(value); });
}

Field number(std::string name, double& value, double min, double max, std::string help);
Field boolean(std::string name, bool& value, std::string help);
/// Empty text is not written.
Field text(std::string name, std::string& value, std::string help);
Field object(std::string name, Fields members, std::string help);
/// An object that is written only if `present`, which reading sets.
Field optional_object(std::string name, bool& present, Fields members, std::string help);
/// A value that the caller reads later, when it knows what the value must be.
Field deferred(std::string name, std::optional<Node>& value, std::string schema, std::string help);
/// The key that holds a format's version.
Field version(std::string name, int current);

}  // namespace field
}  // namespace fxsim
