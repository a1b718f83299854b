#include "traces/topology.hpp"

#include <nlohmann/json.hpp>

#include "support/text.hpp"
#include "traces/op_definition.hpp"
#include "traces/topology_table.hpp"

namespace fxsim::traces {
namespace {

/// A sum of K products of uniform bytes has a deviation near 2^12.4 * sqrt(K). This shift leaves at most 22
/// of it, so results use the 8-bit range and next to none saturate.
int output_shift(std::size_t depth) { return 8 + (fixed::bit_width(depth - 1) + 1) / 2; }

}  // namespace

Trace read_topology(const std::filesystem::path& path, std::size_t samples,
                    std::optional<std::uint64_t> seed) {
  Trace trace;
  trace.name = path.stem().string();
  trace.samples = samples;
  trace.has_values = seed.has_value();
  const std::size_t limit = seed ? kMaxValueElements : kMaxElements;
  const Json no_keys = Json::object();
  const auto matmul = matmul_op().define();

  for (const TopologyLayer& layer : parse_topology(MappedFile(path).bytes(), path.string())) {
    const Node node = Node(no_keys, path.string(), fmt::format("line {}", layer.line)).named(layer.name);
    const auto add_tensor = [&](std::string_view part, std::size_t rows, std::size_t cols, Role role,
                                int frac) {
      if (rows * cols > limit) node.fail("its {} has {} elements; the limit is {}", part, rows * cols, limit);
      const TensorId id = trace.tensors.size();
      // Numbered, since layers may share a name.
      trace.tensors.push_back({.name = fmt::format("{}.{}.{}", trace.ops.size(), layer.name, part),
                               .shape = {rows, cols},
                               .count = rows * cols,
                               .frac = frac,
                               .role = role,
                               .data = seed && role != Role::result ? random_data(*seed, id) : nullptr});
      return id;
    };
    Op op{.name = layer.name, .kind = "matmul", .where = node.where()};
    op.a.tensor = add_tensor("input", layer.m, layer.k, Role::input, 0);
    const TensorId weight = add_tensor("weight", layer.k, layer.n, Role::constant, 0);
    op.out.tensor = add_tensor("output", layer.m, layer.n, Role::result, -output_shift(layer.k));
    Lowering lowering(node, trace, {op.a.tensor, weight}, op);
    matmul->lower(lowering);
    trace.outputs.push_back(op.out.tensor);
    trace.ops.push_back(std::move(op));
  }
  return trace;
}

}  // namespace fxsim::traces
