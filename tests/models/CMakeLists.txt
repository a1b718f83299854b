fxsim_test(models SOURCES arch_test.cpp engines_test.cpp random_case.cpp timing_test.cpp values_test.cpp
  USES fxsim_models ZLIB::ZLIB)
