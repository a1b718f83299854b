fxsim_test(rtl SOURCES lockstep_test.cpp unit_test.cpp USES fxsim_rtl fxsim_random_cases)
add_test(NAME "rtl: Yosys synthesizes the core with no latch" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/synthesis_test.sh)
