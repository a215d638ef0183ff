// Helpers for passing absl::Status up the stack.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace hawser {

// Returns `status` with "<context>: " before its message. The code and payloads stay.
inline absl::Status Annotate(const absl::Status& status, absl::string_view context) {
  if (status.ok()) return status;
  absl::Status result(status.code(), absl::StrCat(context, ": ", status.message()));
  status.ForEachPayload(
      [&](absl::string_view url, const absl::Cord& payload) { result.SetPayload(url, payload); });
  return result;
}

}  // namespace hawser

#define HAWSER_RETURN_IF_ERROR(...)                                          \
  do {                                                                       \
    if (::absl::Status hawser_status = (__VA_ARGS__); !hawser_status.ok()) { \
      return hawser_status;                                                  \
    }                                                                        \
  } while (false)

// The same, in a coroutine.
#define HAWSER_CO_RETURN_IF_ERROR(...)                                       \
  do {                                                                       \
    if (::absl::Status hawser_status = (__VA_ARGS__); !hawser_status.ok()) { \
      co_return hawser_status;                                               \
    }                                                                        \
  } while (false)

// HAWSER_ASSIGN_OR_RETURN(const int port, ParsePort(text));
#define HAWSER_ASSIGN_OR_RETURN(target, ...) \
  HAWSER_ASSIGN_OR_RETURN_IMPL(HAWSER_CONCAT(hawser_result_, __LINE__), target, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define HAWSER_ASSIGN_OR_RETURN_IMPL(result, target, ...) \
  auto result = (__VA_ARGS__);                            \
  if (!result.ok()) return result.status();               \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define HAWSER_CONCAT(a, b) HAWSER_CONCAT_IMPL(a, b)
#define HAWSER_CONCAT_IMPL(a, b) a##b
