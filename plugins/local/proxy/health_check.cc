#include "plugins/local/proxy/health_check.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/event_loop.h"

namespace hawser::local {

void HealthCheck::Tick(absl::Time now) {
  if (now < due_) return;
  Fd fd = probe_.has_value() ? Fd() : Connect(Protocol::kTcp, target_);
  if (!fd.valid()) {
    Conclude();
    return;
  }
  due_ = now + timing_.backend_timeout;
  probe_.emplace(reactor_, std::move(fd), EPOLLIN | EPOLLOUT, [this](uint32_t) { OnReady(); });
}

void HealthCheck::OnReady() {
  if (!probe_.has_value()) return;
  const int fd = probe_->fd();
  if (!std::exchange(asked_, true)) {
    const std::string ip = target_.address.ToString();
    const std::string request =
        absl::StrCat("GET /healthz HTTP/1.1\r\nHost: ",
                     target_.address.is_v4() ? ip : absl::StrCat("[", ip, "]"), ":", target_.port,
                     "\r\nConnection: close\r\n\r\n");
    // If this fails, so does the read.
    send(fd, request.data(), request.size(), MSG_NOSIGNAL);
  }
  // The reply is read to its end, so that the server sees no reset; only its start is kept.
  const std::span<char> buffer = reactor_.scratch();
  for (int reads = 0; reads < kReadsPerTurn; ++reads) {
    const ssize_t size = recv(fd, buffer.data(), buffer.size(), 0);
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) break;
    const size_t wanted = absl::string_view("HTTP/1.1 200").size() - reply_.size();
    reply_.append(buffer.data(), std::min(wanted, static_cast<size_t>(size)));
  }
  Conclude();
}

void HealthCheck::Conclude() {
  const bool ok = reply_ == "HTTP/1.1 200" || reply_ == "HTTP/1.0 200";
  health_ = ok ? Health::kHealthy : Health::kUnhealthy;
  asked_ = false;
  reply_.clear();
  due_ = MonotonicNow() + timing_.health_period;
  probe_.reset();
}

}  // namespace hawser::local
