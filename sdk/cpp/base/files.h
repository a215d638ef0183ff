// Reading and writing small files. Every error names the path and the cause.
#pragma once

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace hawser {

inline constexpr size_t kMaxConfigBytes = size_t{16} << 20;

// Returns the bytes as they are. NotFound only if the file does not exist; a larger file than
// `max_bytes` is refused without reading the rest.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes = kMaxConfigBytes);

// A directory, as a mounted ConfigMap or Secret is, means its only visible file: none or several is
// an error that lists them. Any other path is returned as it is.
absl::StatusOr<std::string> ResolveConfigPath(const std::string& path);

// Text as people save it, made clean: UTF-16 becomes UTF-8, a byte order mark is dropped, and CRLF
// and CR become LF. NUL bytes are an error.
absl::StatusOr<std::string> NormalizeText(absl::string_view bytes);

// The three above, in turn.
absl::StatusOr<std::string> ReadConfigFile(const std::string& path);

// Replaces the file in one step, synced to disk: a crash leaves the old content or the new.
absl::Status WriteFileAtomically(const std::string& path, absl::string_view content);

}  // namespace hawser
