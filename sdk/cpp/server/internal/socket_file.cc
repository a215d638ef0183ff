#include "hawser/server/internal/socket_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/log.h"
#include "hawser/base/status.h"

namespace hawser::sdk::internal {
namespace {

absl::Status SocketError(absl::string_view action) {
  const int error = errno;
  return absl::ErrnoToStatus(error, action);
}

const sockaddr* Generic(const sockaddr_un& address) {
  return reinterpret_cast<const sockaddr*>(&address);
}

absl::Status RemoveIfStale(const std::string& path, const sockaddr_un& address) {
  struct stat info = {};
  if (lstat(path.c_str(), &info) != 0) {
    return errno == ENOENT ? absl::OkStatus() : SocketError("cannot inspect it");
  }
  if (!S_ISSOCK(info.st_mode)) return absl::AlreadyExistsError("it exists and is not a socket");
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (probe < 0) return SocketError("cannot make a socket");
  const absl::Cleanup close_probe = [probe] { close(probe); };
  // A full backlog is a listener too.
  if (connect(probe, Generic(address), sizeof(address)) == 0 || errno == EAGAIN) {
    return absl::AlreadyExistsError("another process is serving on it");
  }
  if (errno == ENOENT) return absl::OkStatus();
  if (errno != ECONNREFUSED) return SocketError("cannot tell whether it is in use");
  if (unlink(path.c_str()) != 0) return SocketError("cannot remove the stale socket");
  return absl::OkStatus();
}

// Keeps two plugins that start together from each taking the other's new socket for a stale one.
// Where the folder cannot be locked, that small risk is better than not starting.
int LockFolder(const std::filesystem::path& folder) {
  const int fd = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  for (int tries = 0; fd >= 0 && tries < 200; ++tries) {
    if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) break;
    absl::SleepFor(absl::Milliseconds(10));
  }
  return fd;
}

}  // namespace

absl::StatusOr<std::unique_ptr<SocketFile>> SocketFile::Listen(const std::string& path) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  if (path.empty()) return absl::InvalidArgumentError("the path is empty");
  if (path.size() >= sizeof(address.sun_path)) {
    return absl::InvalidArgumentError(absl::StrCat("the path has ", path.size(),
                                                   " bytes, and a Unix socket's may have ",
                                                   sizeof(address.sun_path) - 1));
  }
  path.copy(address.sun_path, path.size());

  std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (folder.empty()) folder = ".";
  if (std::error_code error; std::filesystem::create_directories(folder, error), error) {
    return absl::ErrnoToStatus(error.value(), "cannot create its folder");
  }
  const int folder_lock = LockFolder(folder);
  const absl::Cleanup unlock = [folder_lock] {
    if (folder_lock >= 0) close(folder_lock);
  };
  HAWSER_RETURN_IF_ERROR(RemoveIfStale(path, address));

  const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (fd < 0) return SocketError("cannot make a socket");
  std::unique_ptr<SocketFile> file(new SocketFile(path, fd));
  if (bind(fd, Generic(address), sizeof(address)) != 0) return SocketError("cannot bind");
  if (struct stat info = {}; lstat(path.c_str(), &info) == 0) file->inode_ = info.st_ino;
  // Nobody can connect before listen(), so the umask's mode is never in force.
  if (chmod(path.c_str(), 0660) != 0) return SocketError("cannot set its mode");
  if (listen(fd, SOMAXCONN) != 0) return SocketError("cannot listen");
  return file;
}

SocketFile::~SocketFile() {
  // While it still listens, no successor can have replaced it between these two steps.
  if (struct stat info = {}; lstat(path_.c_str(), &info) == 0 && info.st_ino == inode_) {
    unlink(path_.c_str());
  }
  thread_.request_stop();
  shutdown(fd_, SHUT_RDWR);  // Wakes accept4().
  if (thread_.joinable()) thread_.join();
  close(fd_);
}

void SocketFile::StartAccepting(std::function<void(int fd)> accept) {
  thread_ = std::jthread([this, accept = std::move(accept)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const int connection = accept4(fd_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
      if (connection >= 0) {
        accept(connection);
      } else if (errno != EINTR && errno != ECONNABORTED && !stop.stop_requested()) {
        LogError("Cannot accept a connection", {{"err", SocketError(path_).message()}});
        absl::SleepFor(absl::Seconds(1));
      }
    }
  });
}

}  // namespace hawser::sdk::internal
