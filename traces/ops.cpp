/// The table of ops. Each has its own file in ops/.
#include "traces/op_definition.hpp"

namespace fxsim::traces {

OpKind batched_matmul_op();
OpKind add_op();
OpKind layer_norm_op();
OpKind softmax_op();
OpKind gelu_op();
OpKind project_op();

const std::vector<OpKind>& op_kinds() {
  static const std::vector<OpKind> kinds{matmul_op(),  batched_matmul_op(), add_op(),    layer_norm_op(),
                                         softmax_op(), gelu_op(),           project_op()};
  return kinds;
}

}  // namespace fxsim::traces
