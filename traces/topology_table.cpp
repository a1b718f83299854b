#include "traces/topology_table.hpp"

#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <optional>
#include <sstream>

#include "support/error.hpp"
#include "support/text.hpp"

namespace fxsim::traces {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array<const char*, 3> kSizeNames{"m", "n", "k"};
constexpr std::size_t kMaxSize = std::size_t{1} << 31;

/// A line's trimmed cells, without a comment or the empty cells at its end. A header may start with "#".
Cells split(const std::string& line, char separator, bool is_header = false) {
  Cells cells;
  const boost::escaped_list_separator<char> rule("", std::string(1, separator), "\"");
  for (const std::string& cell : boost::tokenizer(line, rule)) {
    std::string trimmed = boost::trim_copy(cell);
    if (trimmed.starts_with('#') && (!cells.empty() || !is_header)) break;
    cells.push_back(std::move(trimmed));
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

struct Header {
  char separator = ',';
  Cells names;
  std::array<std::size_t, 3> sizes{};

  [[nodiscard]] std::size_t column(std::string_view name) const {
    return std::find(names.begin(), names.end(), name) - names.begin();
  }
  /// The column that is called a name or a layer, or else the first that is not a size.
  [[nodiscard]] std::size_t name_column() const {
    std::size_t first = names.size();
    for (std::size_t i = names.size(); i-- > 0;) {
      if (names[i].starts_with("layer") || names[i].ends_with("name")) return i;
      if (std::find(sizes.begin(), sizes.end(), i) == sizes.end() && names[i] != "sparsity") first = i;
    }
    return first;
  }
};

std::optional<Header> as_header(const std::string& line, const std::string& where) {
  for (const char separator : {',', ';', '\t', '|'}) {
    Header header{separator, split(lower_case(line), separator, true)};
    for (std::size_t i = 0; i < kSizeNames.size(); ++i) header.sizes[i] = header.column(kSizeNames[i]);
    if (*std::max_element(header.sizes.begin(), header.sizes.end()) == header.names.size()) continue;
    for (const char* name : kSizeNames) {
      if (std::count(header.names.begin(), header.names.end(), name) > 1) {
        fail("{}: the header has two columns named {}", where, quote(name));
      }
    }
    return header;
  }
  return std::nullopt;
}

std::size_t read_size(const std::string& cell, char name, const std::string& where) {
  std::size_t size = 0;
  const char* end = cell.data() + cell.size();
  const std::string_view rest(std::from_chars(cell.data(), end, size).ptr, end);
  // Not ".000", which may be a thousand.
  const bool whole = rest.empty() || rest == ".0" || rest == ".00" || rest == ",0" || rest == ",00";
  if (!whole || size == 0 || size > kMaxSize) {
    fail("{}: {} is {}; it must be a whole number from 1 to {}, with no thousands separator", where, name,
         cell.empty() ? "empty" : quote(cell), kMaxSize);
  }
  return size;
}

TopologyLayer read_layer(Cells cells, const Header& header, std::size_t line, const std::string& where) {
  // SCALE-Sim takes a last cell such as 2:4 as sparsity, whether the header names it or not.
  const std::size_t sparsity = header.column("sparsity");
  const std::string ratio = sparsity < cells.size() ? cells[sparsity] : "";
  const std::size_t colon = ratio.find(':');
  if (colon != std::string::npos || (sparsity < header.names.size() && !ratio.empty())) {
    if (colon == std::string::npos || ratio.substr(0, colon) != ratio.substr(colon + 1)) {
      fail("{}: sparsity {} is not modelled; remove it to run the layer dense", where, quote(ratio));
    }
    if (sparsity + 1 == cells.size()) cells.pop_back();
  }
  if (cells.size() == 1) {
    fail("{}: {} is not a layer: it has one cell, with no separator", where, quote(cells[0]));
  }
  if (cells.size() > header.names.size()) {
    fail("{}: it has {} cells but the header has {}; is there a separator inside a name or number?", where,
         cells.size(), header.names.size());
  }
  cells.resize(header.names.size() + 1);
  const std::string& name = cells[header.name_column()];
  return {name.empty() ? fmt::format("line {}", line) : name, line,
          read_size(cells[header.sizes[0]], 'M', where), read_size(cells[header.sizes[1]], 'N', where),
          read_size(cells[header.sizes[2]], 'K', where)};
}

}  // namespace

std::vector<TopologyLayer> parse_topology(std::string_view text, const std::string& file) {
  require_text(text, file);
  std::string plain(text.starts_with("\uFEFF") ? text.substr(std::string_view("\uFEFF").size()) : text);
  boost::replace_all(plain, "\u00A0", " ");
  boost::replace_all(plain, "\r\n", "\n");
  boost::replace_all(plain, "\r", "\n");

  std::optional<Header> header;
  std::vector<TopologyLayer> layers;
  std::istringstream lines(plain);
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    const std::string where = fmt::format("{}: line {}", file, ++number);
    // A cell in quotes can hold a line break.
    const auto opens = [](const std::string& part) {
      return std::count(part.begin(), part.end(), '"') % 2 != 0;
    };
    bool open = header && opens(line) && !line.starts_with('#');
    for (std::string more; open && std::getline(lines, more); ++number) {
      open = !opens(more);
      line += " " + more;
    }
    if (open) fail("{}: a quote is not closed", where);
    if (auto found = as_header(line, where)) {
      header = std::move(found);
    } else if (Cells cells = header ? split(line, header->separator) : Cells{}; !cells.empty()) {
      layers.push_back(read_layer(std::move(cells), *header, number, where));
    }
  }
  if (!header && lower_case(plain).find("ifmap") != std::string::npos) {
    fail("{}: line 1: this is a convolution topology; only the M,N,K form is supported", file);
  }
  if (!header) fail("{}: line 1: no header follows; put the line \"Layer, M, N, K\" above the layers", file);
  if (layers.empty()) fail("{}: line {}: there are no layers below the header", file, number);
  return layers;
}

}  // namespace fxsim::traces
