fxsim_test(energy SOURCES energy_test.cpp USES fxsim_energy)
