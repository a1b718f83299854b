fxsim_layer(models
  SOURCES accelerator.cpp arch.cpp command_stream.cpp cycle_engine.cpp design.cpp engine.cpp evaluator.cpp
          fast_engine.cpp host.cpp job.cpp mapper.cpp observer.cpp sequencer.cpp tiling.cpp timeline.cpp unit_timing.cpp
          waveform.cpp
  USES fxsim_traces fxsim_energy fxsim_pe fxsim_memory
  PRIVATE Threads::Threads ZLIB::ZLIB)
