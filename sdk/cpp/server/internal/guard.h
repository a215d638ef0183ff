#pragma once

#include <exception>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"

namespace hawser::sdk::internal {

// Runs a plugin's code, and turns an exception into an Internal error.
inline absl::Status Guarded(absl::FunctionRef<absl::Status()> work) {
  const auto failure = [](const char* what) {
    LogError("The plugin threw an exception", {{"err", what}});
    return absl::InternalError(absl::StrCat("the plugin threw an exception: ", what));
  };
  try {
    return work();
  } catch (const std::exception& exception) {
    return failure(exception.what());
  } catch (...) {
    return failure("of an unknown type");
  }
}

}  // namespace hawser::sdk::internal
