#include "hawser/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser {
namespace {

absl::Status FileError(absl::string_view action, absl::string_view path, int error) {
  absl::StatusCode code = absl::StatusCode::kFailedPrecondition;
  if (error == ENOENT) code = absl::StatusCode::kNotFound;
  if (error == EACCES || error == EPERM) code = absl::StatusCode::kPermissionDenied;
  return {code, absl::StrCat("cannot ", action, " ", path.empty() ? "\"\"" : EscapeControls(path),
                             ": ", std::generic_category().message(error))};
}

// Without a byte order mark, only ASCII in UTF-16 is recognised: every other byte is zero.
bool EveryOtherByteIsZero(absl::string_view bytes, size_t first) {
  if (bytes.empty() || bytes.size() % 2 != 0) return false;
  for (size_t i = first; i < bytes.size(); i += 2) {
    if (bytes[i] != 0) return false;
  }
  return true;
}

absl::StatusOr<std::string> DecodeUtf16(absl::string_view bytes, bool big_endian) {
  const auto unit = [&](size_t at) -> char32_t {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    return static_cast<char32_t>(big_endian ? (first << 8) | second : (second << 8) | first);
  };
  const auto invalid = [] { return absl::InvalidArgumentError("the text is not valid UTF-16"); };
  if (bytes.size() % 2 != 0) return invalid();
  std::string out;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= 0xD800 && code <= 0xDFFF) {
      at += 2;
      if (code > 0xDBFF || at == bytes.size() || (unit(at) & 0xFC00) != 0xDC00) return invalid();
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit(at) & 0x3FF);
    }
    AppendUtf8(code, &out);
  }
  return out;
}

// Returns zero, or the cause.
int WriteAndSync(int fd, absl::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(fd, content.data(), content.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return errno;
    content.remove_prefix(static_cast<size_t>(written));
  }
  return fsync(fd) == 0 ? 0 : errno;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  // Opening a pipe that has no writer would otherwise wait for ever.
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (fd < 0) return FileError("read", path, errno);
  const absl::Cleanup closer = [fd] { close(fd); };
  fcntl(fd, F_SETFL, O_RDONLY);
  const auto too_large = [&] {
    return absl::InvalidArgumentError(absl::StrCat("cannot read ", EscapeControls(path),
                                                   ": it is larger than ", max_bytes, " bytes"));
  };
  if (struct stat file{};
      fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && std::cmp_greater(file.st_size, max_bytes)) {
    return too_large();
  }
  std::string content;
  std::array<char, 8192> buffer{};
  while (true) {
    const ssize_t size = read(fd, buffer.data(), buffer.size());
    if (size == 0) return content;
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return FileError("read", path, errno);
    content.append(buffer.data(), static_cast<size_t>(size));
    if (content.size() > max_bytes) return too_large();
  }
}

absl::StatusOr<std::string> ResolveConfigPath(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (!fs::is_directory(path, error)) return path;
  std::vector<std::string> names;
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    std::error_code ignored;
    std::string name = it->path().filename();
    if (!absl::StartsWith(name, ".") && it->is_regular_file(ignored)) {
      names.push_back(std::move(name));
    }
  }
  if (error) return FileError("list", path, error.value());
  if (names.size() == 1) return (fs::path(path) / names.front()).string();
  if (names.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(EscapeControls(path), " is a directory with no file in it"));
  }
  std::sort(names.begin(), names.end());
  const size_t count = names.size();
  if (count > 10) {
    names.resize(10);
    names.emplace_back("...");
  }
  return absl::InvalidArgumentError(
      EscapeControls(absl::StrCat(path, " is a directory with ", count, " files (",
                                  absl::StrJoin(names, ", "), "); name the one to use")));
}

absl::StatusOr<std::string> NormalizeText(absl::string_view bytes) {
  std::string decoded;
  const bool little = absl::StartsWith(bytes, "\xFF\xFE") || EveryOtherByteIsZero(bytes, 1);
  if (little || absl::StartsWith(bytes, "\xFE\xFF") || EveryOtherByteIsZero(bytes, 0)) {
    HAWSER_ASSIGN_OR_RETURN(decoded, DecodeUtf16(bytes, /*big_endian=*/!little));
    bytes = decoded;
  }
  while (absl::ConsumePrefix(&bytes, "\xEF\xBB\xBF")) {
  }
  if (absl::StrContains(bytes, '\0')) {
    return absl::InvalidArgumentError("it holds a NUL byte, so it is not text");
  }
  return absl::StrReplaceAll(absl::StrReplaceAll(bytes, {{"\r\n", "\n"}}), {{"\r", "\n"}});
}

absl::StatusOr<std::string> ReadConfigFile(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string file, ResolveConfigPath(path));
  HAWSER_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file));
  absl::StatusOr<std::string> text = NormalizeText(bytes);
  if (!text.ok()) {
    return Annotate(text.status(), absl::StrCat("cannot read ", EscapeControls(file)));
  }
  return text;
}

absl::Status WriteFileAtomically(const std::string& path, absl::string_view content) {
  const size_t name_start = path.rfind('/') + 1;
  const std::string folder = name_start == 0 ? "./" : path.substr(0, name_start);
  // Hidden, so that ResolveConfigPath() never sees it. A new file is for its owner alone.
  std::string temporary = absl::StrCat(folder, ".", path.substr(name_start, 200), ".XXXXXX");
  const int fd = mkostemp(temporary.data(), O_CLOEXEC);
  if (fd < 0) return FileError("write", path, errno);
  if (struct stat old{}; stat(path.c_str(), &old) == 0) fchmod(fd, old.st_mode & 0777);
  int error = WriteAndSync(fd, content);
  if (close(fd) != 0 && error == 0) error = errno;
  if (error == 0 && rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(temporary.c_str());
    return FileError("write", path, error);
  }
  // The rename is durable only once the folder is. Some file systems cannot sync one.
  if (const int dir = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); dir >= 0) {
    fsync(dir);
    close(dir);
  }
  return absl::OkStatus();
}

}  // namespace hawser
