#pragma once

#include <openssl/types.h>

#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/string_view.h"

#include "test/support/net/certificate.h"

namespace hawser {

// An HTTP/1.1 server on 127.0.0.1 that writes whatever bytes a test wants, wrong ones too. Each
// connection has a thread.
class LoopbackServer {
 public:
  // One connection, and the request that was last read from it.
  class Peer {
   public:
    std::string head;  // The request line and the headers, as sent.
    std::string body;
    std::string server_name;  // From TLS.
    std::string client_name;  // The common name of the client's certificate.

    // False if the client has gone.
    bool Write(absl::string_view bytes);
    void Reply(int status, absl::string_view content, absl::string_view header_lines = "");
    void Close() const;
    // Returns when the client has closed the connection or the server is destroyed.
    void AwaitClose();

   private:
    friend class LoopbackServer;
    bool Fill();
    bool ReadRequest();

    int socket_ = -1;
    SSL* tls_ = nullptr;
    std::string unread_;
    std::thread thread_;
  };

  explicit LoopbackServer(std::function<void(Peer&)> handler,
                          const std::optional<TestCertificate>& certificate = std::nullopt);
  LoopbackServer(const LoopbackServer&) = delete;
  LoopbackServer& operator=(const LoopbackServer&) = delete;
  ~LoopbackServer();

  [[nodiscard]] std::string url() const;
  [[nodiscard]] int connections() const { return connections_; }
  [[nodiscard]] int requests() const { return requests_; }

 private:
  void Serve(Peer& peer);

  std::function<void(Peer&)> handler_;
  SSL_CTX* context_ = nullptr;
  int listener_;
  int port_ = 0;
  std::atomic<int> connections_ = 0;
  std::atomic<int> requests_ = 0;
  std::list<Peer> peers_;
  std::thread acceptor_;
};

// A port of 127.0.0.1 that refuses connections for as long as this object lives.
class RefusingPort {
 public:
  RefusingPort();
  RefusingPort(const RefusingPort&) = delete;
  RefusingPort& operator=(const RefusingPort&) = delete;
  ~RefusingPort();

  [[nodiscard]] std::string url() const;

 private:
  int socket_;
  int port_;
};

}  // namespace hawser
