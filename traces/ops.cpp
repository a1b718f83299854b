/// The table of ops. Each has its own file in ops/.
#include "traces/op_definition.hpp"

namespace fxsim::traces {

OpKind batched_matmul_op();
OpKind add_op();
OpKind multiply_op();
OpKind rescale_op();
OpKind lookup_op();
OpKind layer_norm_op();
OpKind softmax_op();
OpKind gelu_op();
OpKind project_op();
OpKind sum_pool_op();
OpKind avg_pool_op();
OpKind max_pool_op();
OpKind lif_op();
OpKind li_op();
OpKind spike_count_op();
OpKind delay_op();
OpKind reshape_op();
OpKind slice_op();
OpKind concat_op();
OpKind transpose_op();
OpKind upsample_op();
OpKind host_op();

const std::vector<OpKind>& op_kinds() {
  static const std::vector<OpKind> kinds{
      matmul_op(),   batched_matmul_op(), conv_op(),    add_op(),       multiply_op(),    rescale_op(),
      lookup_op(),   layer_norm_op(),     softmax_op(), gelu_op(),      project_op(),     sum_pool_op(),
      avg_pool_op(), max_pool_op(),       lif_op(),     li_op(),        spike_count_op(), delay_op(),
      reshape_op(),  slice_op(),          concat_op(),  transpose_op(), upsample_op(),    host_op()};
  return kinds;
}

}  // namespace fxsim::traces
