#include "workloads/zoo/lyapunov_vit.hpp"

#include <fmt/format.h>

#include "workloads/zoo/classifier.hpp"

namespace fxsim::workloads {
namespace {

using Value = Network::Value;

constexpr ImageTask kTask{.height = 28, .width = 28, .channels = 1, .patch = 7, .classes = 10};
constexpr int kWidth = 64;
constexpr int kHeads = 4;
constexpr int kMlpWidth = 128;

Value attention(Network& net, const std::string& prefix, const Value& h) {
  const Value x = net.layer_norm(prefix + "attention_norm", h);
  const Value query = net.linear(prefix + "query", x, kWidth);
  const Value key = net.linear(prefix + "key", x, kWidth);
  const Value value = net.linear(prefix + "value", x, kWidth);
  const Value scores = net.attention_scores(prefix + "scores", query, key, kHeads);
  const Value context =
      net.attention_context(prefix + "context", net.softmax(prefix + "softmax", scores), value);
  return net.linear(prefix + "attention_out", context, kWidth);
}

Value mlp(Network& net, const std::string& prefix, const Value& h) {
  const Value x = net.layer_norm(prefix + "mlp_norm", h);
  const Value hidden = net.gelu(prefix + "gelu", net.linear(prefix + "mlp_in", x, kMlpWidth));
  return net.linear(prefix + "mlp_out", hidden, kWidth);
}

}  // namespace

Network lyapunov_vit(const std::string& name, Projection projection, int layers) {
  Network net(name, kTask);
  Value h = net.first_state(net.add_embedding("position", net.linear("embed", net.input(), kWidth)));
  for (int layer = 0; layer < layers; ++layer) {
    const std::string prefix = fmt::format("layer{}.", layer);
    const Value attended = net.add(prefix + "residual", h, attention(net, prefix, h));
    h = net.next_state(prefix + "state", attended, mlp(net, prefix, attended), h, projection);
  }
  add_classifier(net, net.mean_of_rows("pool", h));
  return net;
}

}  // namespace fxsim::workloads
