#pragma once

#include <string>

namespace hawser::sdk {

// Saves reading a file that has not changed. Not thread-safe.
class FileStamp {
 public:
  // False only if the file, or its absence, is surely as it was at the previous call. Ask before
  // reading, so that a change during the read is seen the next time. Symlinks are followed.
  bool MayHaveChanged(const std::string& path);

 private:
  std::string last_;
};

}  // namespace hawser::sdk
