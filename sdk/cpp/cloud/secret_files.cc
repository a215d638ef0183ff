#include "hawser/cloud/secret_files.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/files.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/cloud/crypto.h"

namespace hawser::cloud {

absl::StatusOr<std::string> ReadSecretFile(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, size_t{1} << 20));
  absl::StatusOr<std::string> text = NormalizeText(bytes);
  if (!text.ok()) return Annotate(text.status(), path);
  absl::StripAsciiWhitespace(&*text);
  if (text->empty()) return absl::FailedPreconditionError(absl::StrCat(path, " is empty"));
  RegisterSecret(*text);
  return text;
}

WatchedFiles::WatchedFiles(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (!path.empty()) files_.push_back({.path = path});
  }
}

bool WatchedFiles::Changed() {
  bool changed = false;
  for (File& file : files_) {
    if (!file.stamp.MayHaveChanged(file.path)) continue;
    const absl::StatusOr<std::string> content = ReadFile(file.path);
    std::string digest = content.ok() ? Sha256(*content) : "";
    changed |= digest != file.digest;
    file.digest = std::move(digest);
  }
  return changed;
}

}  // namespace hawser::cloud
