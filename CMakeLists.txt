cmake_minimum_required(VERSION 3.25)
project(hawser VERSION 0.1.0 LANGUAGES C CXX)

option(HAWSER_TESTS "Build the GoogleTest suites" OFF)
option(HAWSER_WERROR "Treat warnings as errors" OFF)
set(HAWSER_SANITIZER "" CACHE STRING "Build with a sanitizer: address or thread")

include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Targets.cmake)

add_subdirectory(proto)
if(NOT PROJECT_IS_TOP_LEVEL)
  # A plugin's project has fetched this one, and needs only the SDK.
  hawser_add_subdirectories(sdk/cpp EXCEPT example)
  return()
endif()

hawser_add_subdirectories(sdk/cpp)
hawser_add_subdirectories(sdk)
add_subdirectory(host)
hawser_add_subdirectories(plugins)
include(cmake/Install.cmake)
if(HAWSER_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
