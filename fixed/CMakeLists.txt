# Highway is used through its headers alone: its shared library spends milliseconds calibrating a timer
# when it is loaded.
fxsim_layer(fixed
  SOURCES add.cpp gelu.cpp gemm.cpp gemm_kernel.cpp layer_norm.cpp packing.cpp projection.cpp simd.cpp softmax.cpp
          writeback.cpp)
target_include_directories(fxsim_fixed SYSTEM PRIVATE
  $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)
