fxsim_layer(energy SOURCES counters.cpp hardware.cpp USES fxsim_support)
