fxsim_test(support SOURCES support_test.cpp USES fxsim_support)
