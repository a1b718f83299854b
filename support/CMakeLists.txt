fxsim_layer(support
  SOURCES fields.cpp files.cpp json.cpp process.cpp text.cpp
  USES fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers)
