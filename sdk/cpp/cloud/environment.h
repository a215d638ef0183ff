#pragma once

#include <map>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace hawser::cloud {

// Environment variables as a value, so that a test can hand in its own. Immutable.
class Environment {
 public:
  explicit Environment(std::map<std::string, std::string> variables = {})
      : variables_(std::move(variables)) {}
  static Environment OfProcess();

  // Empty if it is unset. White space around it is dropped: a value from a Secret often ends in a
  // newline.
  [[nodiscard]] std::string Get(absl::string_view name) const;
  // Whether it is "true", in any letter case.
  [[nodiscard]] bool IsTrue(absl::string_view name) const;

 private:
  std::map<std::string, std::string> variables_;
};

}  // namespace hawser::cloud
