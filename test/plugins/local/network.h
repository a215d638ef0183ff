// Blocking loopback peers for the proxy's tests. Every wait ends within a minute.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "plugins/local/fd.h"
#include "plugins/local/state.h"

namespace hawser::local {

// "127.A.B.", which no other test process is likely to use. Add the last octet.
std::string TestNetwork();
IpAddress TestAddress(int last_octet);

// Without SO_REUSEPORT, so that the proxy cannot bind it too.
Fd BindAlone(Protocol protocol, const IpAddress& address, uint16_t port);
// Not valid if the connection is refused.
Fd Dial(Protocol protocol, const IpAddress& address, uint16_t port,
        const IpAddress& from = TestAddress(250));
bool SendAll(const Fd& fd, absl::string_view bytes);
// One read. Empty at the end of the stream, on an error, and after `limit_ms`.
std::string ReceiveSome(const Fd& fd, int limit_ms = 60'000);
// Sends "?" and returns the answer.
std::string Ask(const Fd& fd, int limit_ms = 60'000);

// Serves TCP, each connection on its own thread, and UDP. By default it answers whatever it reads
// with its name.
class TestBackend {
 public:
  TestBackend(std::string name, const IpAddress& address, uint16_t port,
              std::function<void(const Fd&)> serve = nullptr);

  [[nodiscard]] uint16_t last_udp_source_port() const { return last_udp_source_port_; }

 private:
  void Run(const std::stop_token& stop);

  const std::string name_;
  std::function<void(const Fd&)> serve_;
  const Fd tcp_;
  const Fd udp_;
  std::atomic<uint16_t> last_udp_source_port_ = 0;
  std::jthread thread_;
};

}  // namespace hawser::local
