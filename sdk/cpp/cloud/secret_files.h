// Credentials that are mounted as files, and replaced while the plugin runs.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/server/file_stamp.h"

namespace hawser::cloud {

// A file that holds one token or password, of at most 1 MB. The result has no BOM and no white
// space around it, and is registered as a secret. An empty file is an error.
absl::StatusOr<std::string> ReadSecretFile(const std::string& path);

// Tells when the content of any of some files is new. Not thread-safe.
class WatchedFiles {
 public:
  // Empty paths are left out.
  explicit WatchedFiles(const std::vector<std::string>& paths);

  // Since the previous call. A file that appears or vanishes counts.
  bool Changed();

 private:
  struct File {
    std::string path;
    sdk::FileStamp stamp;
    std::string digest;
  };

  std::vector<File> files_;
};

}  // namespace hawser::cloud
