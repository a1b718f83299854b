fxsim_layer(traces
  SOURCES confusion.cpp data.cpp decimal.cpp op_definition.cpp ops.cpp reader.cpp safetensors.cpp tensor_reader.cpp
          topology.cpp topology_table.cpp trace_writer.cpp vector_input.cpp window_keys.cpp
          ops/batched_matmul.cpp ops/conv.cpp ops/copies.cpp ops/delay.cpp ops/elementwise.cpp ops/gelu.cpp
          ops/layer_norm.cpp ops/matmul.cpp ops/neurons.cpp ops/pool.cpp ops/project.cpp ops/softmax.cpp
  USES fxsim_fixed fxsim_support
  PRIVATE Boost::headers)
