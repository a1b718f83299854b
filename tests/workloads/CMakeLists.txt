fxsim_test(workloads
  SOURCES batched_matmul_test.cpp commands_test.cpp data_test.cpp fixtures.cpp quantizer_test.cpp
          training_test.cpp
  USES fxsim_workloads fxsim_libtorch PkgConfig::STB ZLIB::ZLIB)
target_compile_definitions(test_workloads PRIVATE
  FXQUANT_PROGRAM="$<TARGET_FILE:fxquant>" FXSIM_PROGRAM="$<TARGET_FILE:fxsim>")
add_dependencies(test_workloads fxquant fxsim)
