// Changes to an input that keep its syntax, and so reach the code behind the first check.
#pragma once

#include <cstddef>
#include <random>
#include <string>

namespace hawser::fuzz {

struct Mutation {
  // `count` is positive.
  size_t Below(size_t count) { return random() % count; }
  template <typename List>
  auto& OneOf(List& list) {
    return list[Below(std::size(list))];
  }

  std::minstd_rand random;
  // libFuzzer's own, which draws on the dictionary and on the comparisons that it has seen.
  size_t (*mutate_bytes)(unsigned char* data, size_t size, size_t max_size);
};

void MutateBytes(Mutation& mutation, std::string& text);
// Changes the bytes of one part's text. See parts.h.
void MutateOnePart(Mutation& mutation, std::string& input);
// Drops, repeats, empties or replaces one element if `text` is JSON or XML, or else some bytes.
void MutateDocument(Mutation& mutation, std::string& text);

}  // namespace hawser::fuzz
