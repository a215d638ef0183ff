cmake_minimum_required(VERSION 3.25)
project(hawser VERSION 0.1.0 LANGUAGES C CXX)

option(HAWSER_TESTS "Build the GoogleTest suites" OFF)
option(HAWSER_WERROR "Treat warnings as errors" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(proto)
hawser_add_subdirectories(sdk/cpp)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(host)
  hawser_add_subdirectories(plugins)
endif()
if(HAWSER_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
