fxsim_test(memory SOURCES dma_test.cpp USES fxsim_memory)
