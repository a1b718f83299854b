# fxsim_layer(NAME SOURCES files... [USES targets...] [PRIVATE targets...])
#
# Makes the library fxsim_NAME from the current folder. Its headers are reached as "NAME/file.hpp" through
# a link of their own, so a layer that is not listed under USES can be neither included nor linked.
function(fxsim_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES;PRIVATE")
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_dir}/${name} SYMBOLIC)
  add_library(fxsim_${name} STATIC ${arg_SOURCES})
  target_include_directories(fxsim_${name} PUBLIC ${include_dir})
  target_link_libraries(fxsim_${name} PUBLIC ${arg_USES} PRIVATE ${arg_PRIVATE})
endfunction()

# fxsim_program(NAME USES targets...): the executable build/bin/NAME, from tools/NAME.cpp.
function(fxsim_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  add_executable(${name} ${PROJECT_SOURCE_DIR}/tools/${name}.cpp)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE FXSIM_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE ${arg_USES} CLI11::CLI11)
endfunction()
