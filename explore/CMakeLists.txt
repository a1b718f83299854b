fxsim_layer(explore
  SOURCES csv.cpp json_report.cpp priced_run.cpp report.cpp table_report.cpp terminal.cpp
  USES fxsim_energy
  PRIVATE Boost::headers)
target_include_directories(fxsim_explore PUBLIC ${PROJECT_SOURCE_DIR})
