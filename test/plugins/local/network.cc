#include "test/plugins/local/network.h"

#include <poll.h>

#include <array>
#include <list>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"

#include "plugins/local/proxy/sockets.h"

namespace hawser::local {

std::string TestNetwork() {
  return absl::StrCat("127.", 200 + ((getpid() / 256) % 50), ".", getpid() % 256, ".");
}

IpAddress TestAddress(int last_octet) {
  return IpAddress::Parse(absl::StrCat(TestNetwork(), last_octet)).value();
}

Fd BindAlone(Protocol protocol, const IpAddress& address, uint16_t port) {
  const bool tcp = protocol == Protocol::kTcp;
  Fd fd(socket(AF_INET, tcp ? SOCK_STREAM : SOCK_DGRAM, 0));
  const int on = 1;
  if (tcp) setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  SocketAddress local({address, port});
  EXPECT_EQ(bind(fd.get(), local.data(), local.size()), 0) << address.ToString() << ":" << port;
  if (tcp && port != 0) listen(fd.get(), SOMAXCONN);
  return fd;
}

Fd Dial(Protocol protocol, const IpAddress& address, uint16_t port, const IpAddress& from) {
  Fd fd = BindAlone(protocol, from, 0);
  SocketAddress remote({address, port});
  return connect(fd.get(), remote.data(), remote.size()) == 0 ? std::move(fd) : Fd();
}

bool SendAll(const Fd& fd, absl::string_view bytes) {
  return send(fd.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

std::string ReceiveSome(const Fd& fd, int limit_ms) {
  pollfd wanted = {.fd = fd.get(), .events = POLLIN};
  if (!fd.valid() || poll(&wanted, 1, limit_ms) != 1) return "";
  std::string bytes(size_t{64} << 10, '\0');
  bytes.resize(std::max<ssize_t>(0, recv(fd.get(), bytes.data(), bytes.size(), 0)));
  return bytes;
}

std::string Ask(const Fd& fd, int limit_ms) {
  return SendAll(fd, "?") ? ReceiveSome(fd, limit_ms) : "";
}

TestBackend::TestBackend(std::string name, const IpAddress& address, uint16_t port,
                         std::function<void(const Fd&)> serve)
    : name_(std::move(name)),
      serve_(std::move(serve)),
      tcp_(BindAlone(Protocol::kTcp, address, port)),
      udp_(BindAlone(Protocol::kUdp, address, port)) {
  if (!serve_) {
    serve_ = [this](const Fd& fd) {
      while (!ReceiveSome(fd).empty()) SendAll(fd, name_);
    };
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

void TestBackend::Run(const std::stop_token& stop) {
  std::list<Fd> connections;
  std::vector<std::jthread> threads;
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> fds = {{{tcp_.get(), POLLIN, 0}, {udp_.get(), POLLIN, 0}}};
    poll(fds.data(), fds.size(), 10);
    if (fds[0].revents != 0) {
      const Fd* fd = &connections.emplace_back(accept(tcp_.get(), nullptr, nullptr));
      threads.emplace_back([this, fd] {
        serve_(*fd);
        shutdown(fd->get(), SHUT_WR);
      });
    }
    if (fds[1].revents != 0) {
      SocketAddress peer;
      char byte = 0;
      recvfrom(udp_.get(), &byte, 1, 0, peer.data(), &peer.size());
      last_udp_source_port_ = peer.endpoint().port;
      sendto(udp_.get(), name_.data(), name_.size(), 0, peer.data(), peer.size());
    }
  }
  for (const Fd& fd : connections) shutdown(fd.get(), SHUT_RDWR);
}

}  // namespace hawser::local
