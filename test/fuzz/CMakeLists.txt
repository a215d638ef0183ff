if(HAWSER_SANITIZER STREQUAL "address")
  hawser_program(hawser-fuzz DEPS hawser_fuzz_targets)
  target_link_options(hawser-fuzz PRIVATE -fsanitize=fuzzer)
else()
  # Only compiled, since libFuzzer may not be installed.
  add_library(hawser_fuzz_main OBJECT main.cc)
  _hawser_compile_options(hawser_fuzz_main)
  target_link_libraries(hawser_fuzz_main PRIVATE hawser_fuzz_targets)
endif()
