fxsim_test(pe SOURCES pe_array_test.cpp USES fxsim_pe)
