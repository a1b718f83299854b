fxsim_test(explore SOURCES report_test.cpp USES fxsim_explore Boost::headers)
