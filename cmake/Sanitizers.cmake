# Instruments every target as HAWSER_SANITIZER says. test/sanitizers has what they run with.

if(HAWSER_SANITIZER STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # The same objects serve the fuzzers.
  add_compile_options(-fsanitize=fuzzer-no-link
    "-fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/test/fuzz/unguided.txt")
elseif(HAWSER_SANITIZER STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(HAWSER_SANITIZER)
  message(FATAL_ERROR "HAWSER_SANITIZER is \"${HAWSER_SANITIZER}\"; it can be address or thread")
endif()

if(HAWSER_SANITIZER AND HAWSER_TESTS)
  set(HAWSER_SANITIZER_LIBRARY hawser_sanitizers)
endif()
