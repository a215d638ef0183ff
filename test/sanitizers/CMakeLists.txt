# Every program of a sanitized build is linked with hawser_sanitizers. Other builds only declare it,
# for clang-tidy.
set(sources options.cc)
if(NOT HAWSER_SANITIZER STREQUAL "address")
  list(APPEND sources abseil_for_tsan.cc grpc_for_tsan.cc)
endif()
add_library(hawser_sanitizers OBJECT EXCLUDE_FROM_ALL ${sources})
_hawser_compile_options(hawser_sanitizers)
target_compile_definitions(hawser_sanitizers PRIVATE
  "HAWSER_REPORTS_DIR=\"${PROJECT_BINARY_DIR}/reports\"")
if(HAWSER_SANITIZER STREQUAL "thread")
  target_link_options(hawser_sanitizers INTERFACE -rdynamic)
endif()
