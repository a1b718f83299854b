fxsim_layer(memory SOURCES dma.cpp dram.cpp sram.cpp USES fxsim_fixed fxsim_energy fxsim_bus)
