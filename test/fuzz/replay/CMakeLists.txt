hawser_test(fuzz_replay_test DEPS hawser_fuzz_targets)
target_compile_definitions(fuzz_replay_test PRIVATE
  "HAWSER_SEEDS_DIR=\"${PROJECT_SOURCE_DIR}/test/fuzz/seeds\"")
