#pragma once

#include <cstdlib>
#include <string>

namespace hawser {

// Empty if it is not set.
inline std::string EnvironmentVariable(const std::string& name) {
  const char* value =
      std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing sets any.
  return value == nullptr ? "" : value;
}

}  // namespace hawser
