fxsim_test(traces SOURCES reader_test.cpp topology_test.cpp USES fxsim_traces)
