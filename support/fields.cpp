#include "support/fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace fxsim {
namespace {

OrderedJson value_of(const Field& field) {
  OrderedJson value;
  if (field.write) field.write(value);
  return value;
}

/// What a schema allows, in words.
std::string values_in_words(const OrderedJson& schema) {
  std::vector<std::string> choices;
  for (const auto& choice : schema.value("anyOf", OrderedJson::array())) {
    choices.push_back(values_in_words(choice));
  }
  for (const auto& word : schema.value("enum", OrderedJson::array())) {
    choices.push_back("`" + (word.is_string() ? word.get<std::string>() : word.dump()) + "`");
  }
  if (!choices.empty()) return fmt::format("{}", fmt::join(choices, ", "));
  if (schema.contains("maximum")) {
    return fmt::format("{} to {}", schema["minimum"].get<double>(), schema["maximum"].get<double>());
  }
  const std::string type = schema.value("type", "object");
  return type == "array" ? "a list" : type == "string" ? "text" : type;
}

void add_rows(const Fields& fields, const std::string& prefix, std::string& table) {
  for (const Field& field : fields) {
    const OrderedJson value = value_of(field);
    std::string fallback = field.is_required ? "required" : "";
    if (!field.is_required && value.is_primitive() && !value.is_null()) fallback = "`" + value.dump() + "`";
    if (!value.is_object()) {
      table += fmt::format("| `{}{}` | {} | {} | {} |\n", prefix, field.name,
                           values_in_words(OrderedJson::parse(field.schema)), fallback, field.help);
    } else {
      add_rows(field.members, prefix + field.name + ".", table);
    }
  }
}

std::string range_schema(std::string_view type, auto min, auto max) {
  return fmt::format(R"({{"type": "{}", "minimum": {}, "maximum": {}}})", type, min, max);
}

}  // namespace

void read_fields(const Node& object, const Fields& fields) {
  std::vector<std::string> names;
  for (const Field& field : fields) {
    names.push_back(field.name);
    // In the order of the declarations, so that a newer version is reported before its new keys.
    if (const auto member = object.find(field.name)) field.read(*member);
  }
  for (const std::string& key : object.keys()) {
    if (std::find(names.begin(), names.end(), key) == names.end()) {
      object.fail("unknown key {}; {}", quote(key), suggest(key, names));
    }
  }
  for (const Field& field : fields) {
    if (field.is_required) std::ignore = object.at(field.name);
  }
}

OrderedJson write_fields(const Fields& fields) {
  OrderedJson object = OrderedJson::object();
  for (const Field& field : fields) {
    if (OrderedJson value = value_of(field); !value.is_null()) object[field.name] = std::move(value);
  }
  return object;
}

OrderedJson schema_of(const Fields& fields) {
  OrderedJson schema = {{"type", "object"}, {"additionalProperties", false}};
  for (const Field& field : fields) {
    OrderedJson property = {{"description", field.help}};
    property.update(field.members.empty() ? OrderedJson::parse(field.schema) : schema_of(field.members));
    const OrderedJson value = value_of(field);
    if (field.is_required) {
      schema["required"].push_back(field.name);
    } else if (value.is_primitive() && !value.is_null()) {
      property["default"] = value;
    }
    schema["properties"][field.name] = std::move(property);
  }
  return schema;
}

OrderedJson document_schema(std::string_view title, const Fields& fields) {
  OrderedJson schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", title}};
  schema.update(schema_of(fields));
  return schema;
}

std::string reference_of(const Fields& fields) {
  std::string table = "| key | values | default | meaning |\n|---|---|---|---|\n";
  add_rows(fields, "", table);
  return table;
}

namespace field {

Field detail::integer(std::string name, std::int64_t min, std::int64_t max, std::string help, bool allow_auto,
                      std::function<void(std::optional<std::int64_t>)> set,
                      std::function<std::optional<std::int64_t>()> get) {
  std::string schema = range_schema("integer", min, max);
  if (allow_auto) schema = fmt::format(R"({{"anyOf": [{}, {{"enum": ["auto"]}}]}})", schema);
  return {std::move(name), std::move(help), std::move(schema),
          [=, set = std::move(set)](const Node& node) {
            if (!allow_auto || !node.is_text()) return set(node.integer(min, max));
            if (lower_case(node.text()) != "auto") node.expected(R"("auto" or a whole number)");
            set(std::nullopt);
          },
          [get = std::move(get)](OrderedJson& out) { out = get() ? OrderedJson(*get()) : "auto"; }};
}

Field detail::choice(std::string name, std::vector<std::string> words, std::string help,
                     std::function<void(std::size_t)> set, std::function<std::size_t()> get) {
  return {std::move(name), std::move(help), fmt::format(R"({{"enum": ["{}"]}})", fmt::join(words, "\", \"")),
          [words, set = std::move(set)](const Node& node) {
            const auto word = std::find(words.begin(), words.end(), lower_case(node.text()));
            if (word == words.end()) node.expected(fmt::format("one of {}", fmt::join(words, ", ")));
            set(word - words.begin());
          },
          [words, get = std::move(get)](OrderedJson& out) { out = words[get()]; }};
}

Field integer_or_auto(std::string name, std::optional<int>& value, int min, int max, std::string help) {
  return detail::integer(
      std::move(name), min, max, std::move(help), true, [&value](auto v) { value = v; },
      [&value] { return value; });
}

Field number(std::string name, double& value, double min, double max, std::string help) {
  return {std::move(name), std::move(help), range_schema("number", min, max),
          [=, &value](const Node& node) { value = node.number(min, max); },
          [&value](OrderedJson& out) { out = value; }};
}

Field boolean(std::string name, bool& value, std::string help) {
  return {std::move(name), std::move(help), R"({"type": "boolean"})",
          [&value](const Node& node) { value = node.boolean(); },
          [&value](OrderedJson& out) { out = value; }};
}

Field text(std::string name, std::string& value, std::string help) {
  return {std::move(name), std::move(help), R"({"type": "string"})",
          [&value](const Node& node) { value = node.text(); },
          [&value](OrderedJson& out) {
            if (!value.empty()) out = value;
          }};
}

Field object(std::string name, Fields members, std::string help) {
  const auto shared = std::make_shared<const Fields>(members);
  return {std::move(name),
          std::move(help),
          R"({"type": "object"})",
          [shared](const Node& node) { read_fields(node, *shared); },
          [shared](OrderedJson& out) { out = write_fields(*shared); },
          std::move(members)};
}

Field optional_object(std::string name, bool& present, Fields members, std::string help) {
  Field field = object(std::move(name), std::move(members), std::move(help));
  field.read = [&present, read = field.read](const Node& node) {
    read(node);
    present = true;
  };
  field.write = [&present, write = field.write](OrderedJson& out) {
    if (present) write(out);
  };
  return field;
}

Field deferred(std::string name, std::optional<Node>& value, std::string schema, std::string help) {
  return {std::move(name), std::move(help), std::move(schema), [&value](const Node& node) { value = node; }};
}

Field version(std::string name, int current) {
  return {std::move(name), "The version of the format.", fmt::format(R"({{"enum": [{}]}})", current),
          [current](const Node& node) {
            const std::int64_t found = node.integer(1, std::numeric_limits<int>::max());
            if (found > current) {
              node.fail("version {} is newer than this fxsim, which reads version {}; upgrade fxsim", found,
                        current);
            }
          },
          [current](OrderedJson& out) { out = current; }};
}

}  // namespace field
}  // namespace fxsim
