#include "test/support/net/loopback_server.h"

#include <netinet/in.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "absl/strings/str_cat.h"

namespace hawser {
namespace {

int NewSocket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

int BindToLoopback(int socket) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);  // NOLINT(*-reinterpret-cast)
  socklen_t size = sizeof(address);
  if (bind(socket, generic, size) != 0 || getsockname(socket, generic, &size) != 0) std::abort();
  return ntohs(address.sin_port);
}

SSL_CTX* NewContext(const TestCertificate& pair) {
  const std::string pem = pair.certificate + pair.key;
  BIO* input = BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()));
  X509* certificate = PEM_read_bio_X509(input, nullptr, nullptr, nullptr);
  EVP_PKEY* key = PEM_read_bio_PrivateKey(input, nullptr, nullptr, nullptr);
  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  SSL_CTX_use_certificate(context, certificate);
  SSL_CTX_use_PrivateKey(context, key);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  EVP_PKEY_free(key);
  X509_free(certificate);
  BIO_free(input);
  return context;
}

}  // namespace

bool LoopbackServer::Peer::Write(absl::string_view bytes) {
  const auto size = static_cast<int>(bytes.size());
  return (tls_ != nullptr ? SSL_write(tls_, bytes.data(), size)
                          : send(socket_, bytes.data(), bytes.size(), 0)) == size;
}

void LoopbackServer::Peer::Reply(int status, absl::string_view content,
                                 absl::string_view header_lines) {
  Write(absl::StrCat("HTTP/1.1 ", status, " Reason\r\nContent-Length: ", content.size(), "\r\n",
                     header_lines, "\r\n", content));
}

void LoopbackServer::Peer::Close() const { shutdown(socket_, SHUT_RDWR); }

void LoopbackServer::Peer::AwaitClose() {
  while (Fill()) unread_.clear();
}

bool LoopbackServer::Peer::Fill() {
  std::array<char, 16384> buffer{};
  const ssize_t size = tls_ != nullptr ? SSL_read(tls_, buffer.data(), buffer.size())
                                       : recv(socket_, buffer.data(), buffer.size(), 0);
  if (size > 0) unread_.append(buffer.data(), size);
  return size > 0;
}

bool LoopbackServer::Peer::ReadRequest() {
  while (unread_.find("\r\n\r\n") == std::string::npos) {
    if (!Fill()) return false;
  }
  head = unread_.substr(0, unread_.find("\r\n\r\n") + 4);
  const std::string length_header = "\r\nContent-Length: ";
  const size_t at = head.find(length_header);
  const size_t size =
      at == std::string::npos ? 0 : std::stoul(head.substr(at + length_header.size()));
  while (unread_.size() < head.size() + size) {
    if (!Fill()) return false;
  }
  body = unread_.substr(head.size(), size);
  unread_.erase(0, head.size() + size);
  return true;
}

LoopbackServer::LoopbackServer(std::function<void(Peer&)> handler,
                               const std::optional<TestCertificate>& certificate)
    : handler_(std::move(handler)),
      context_(certificate ? NewContext(*certificate) : nullptr),
      listener_(NewSocket()),
      port_(BindToLoopback(listener_)) {
  listen(listener_, SOMAXCONN);
  acceptor_ = std::thread([this] {
    sigset_t broken_pipe;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
    for (int socket = 0; (socket = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      ++connections_;
      Peer& peer = peers_.emplace_back();
      peer.socket_ = socket;
      peer.thread_ = std::thread([this, &peer] { Serve(peer); });
    }
  });
}

LoopbackServer::~LoopbackServer() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  for (const Peer& peer : peers_) peer.Close();
  for (Peer& peer : peers_) {
    peer.thread_.join();
    SSL_free(peer.tls_);
    close(peer.socket_);
  }
  close(listener_);
  SSL_CTX_free(context_);
}

void LoopbackServer::Serve(Peer& peer) {
  if (context_ != nullptr) {
    peer.tls_ = SSL_new(context_);
    SSL_set_fd(peer.tls_, peer.socket_);
    if (SSL_accept(peer.tls_) != 1) return peer.Close();
    const char* server_name = SSL_get_servername(peer.tls_, TLSEXT_NAMETYPE_host_name);
    if (server_name != nullptr) peer.server_name = server_name;
    if (const X509* client = SSL_get0_peer_certificate(peer.tls_)) {
      std::array<char, 64> name{};
      X509_NAME_get_text_by_NID(X509_get_subject_name(client), NID_commonName, name.data(),
                                name.size());
      peer.client_name = name.data();
    }
  }
  while (peer.ReadRequest()) {
    ++requests_;
    handler_(peer);
  }
}

std::string LoopbackServer::url() const {
  return absl::StrCat(context_ != nullptr ? "https" : "http", "://127.0.0.1:", port_);
}

RefusingPort::RefusingPort() : socket_(NewSocket()), port_(BindToLoopback(socket_)) {}
RefusingPort::~RefusingPort() { close(socket_); }
std::string RefusingPort::url() const { return absl::StrCat("http://127.0.0.1:", port_); }

}  // namespace hawser
