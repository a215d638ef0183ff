// libFuzzer's entry points. `--target=NAME` chooses the target; libFuzzer passes over such flags.

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <span>
#include <string>

#include "test/fuzz/targets/targets.h"

namespace {

const hawser::fuzz::Target* chosen = nullptr;

}  // namespace

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const char* arg : std::span(*argv, *argc)) {
    for (const auto& target : hawser::fuzz::kTargets) {
      if (arg == std::string("--target=") + target.name) chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  std::cerr << "give --target=NAME, with one of:";
  for (const auto& target : hawser::fuzz::kTargets) std::cerr << ' ' << target.name;
  std::cerr << '\n';
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->run({reinterpret_cast<const char*>(data), size}).IgnoreError();
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned int seed) {
  hawser::fuzz::Mutation mutation = {std::minstd_rand(seed), LLVMFuzzerMutate};
  std::string input(reinterpret_cast<const char*>(data), size);
  chosen->mutate(mutation, input);
  return input.copy(reinterpret_cast<char*>(data), max_size);
}

}  // extern "C"
