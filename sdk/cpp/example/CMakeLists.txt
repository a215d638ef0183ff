# Copy this folder to start a plugin of your own.
cmake_minimum_required(VERSION 3.25)
project(hawser-example CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(Hawser 0.1 REQUIRED)
  add_executable(hawser-example main.cc)
  target_link_libraries(hawser-example PRIVATE Hawser::server)
else()
  # Inside Hawser's own tree, with its warnings and its precompiled header.
  hawser_program(hawser-example DEPS Hawser::server)
endif()
