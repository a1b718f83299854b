fxsim_layer(energy
  SOURCES cacti.cpp costs.cpp counters.cpp hardware.cpp logic.cpp price.cpp sram.cpp technology.cpp
  USES fxsim_support)

# The tables are compiled in, so that the program runs from any folder.
file(STRINGS data/cacti_sram.csv cacti_rows)
list(POP_FRONT cacti_rows cacti_columns)
list(JOIN cacti_rows "},\n{" cacti_rows)
file(READ data/technology.json technology_json)
configure_file(data/data.hpp.in generated/energy/data.hpp @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/cacti_sram.csv data/technology.json)
target_include_directories(fxsim_energy PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
