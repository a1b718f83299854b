fxsim_test(rtl SOURCES lockstep_test.cpp USES fxsim_rtl fxsim_random_cases)
