fxsim_layer(bus SOURCES initiator.cpp simulation.cpp USES PkgConfig::SYSTEMC)
