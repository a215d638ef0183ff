#include "hawser/server/file_stamp.h"

#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace hawser::sdk {
namespace {

// Empty if it cannot be relied on.
std::string StampOf(const std::string& path) {
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) return errno == ENOENT ? "absent" : "";
  // File times are coarse: a second write soon after the first may leave them as they are.
  const absl::Time changed = absl::TimeFromTimespec(info.st_ctim);
  if (absl::AbsDuration(absl::Now() - changed) < absl::Seconds(2)) return "";
  return absl::StrCat(info.st_dev, " ", info.st_ino, " ", info.st_size, " ",
                      absl::ToUnixNanos(changed));
}

}  // namespace

bool FileStamp::MayHaveChanged(const std::string& path) {
  const std::string previous = std::exchange(last_, StampOf(path));
  return last_.empty() || last_ != previous;
}

}  // namespace hawser::sdk
