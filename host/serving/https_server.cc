#include "host/serving/https_server.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "boost/asio/io_context.hpp"
#include "boost/asio/ip/tcp.hpp"
#include "boost/asio/post.hpp"
#include "boost/asio/ssl/stream.hpp"
#include "boost/asio/steady_timer.hpp"
#include "boost/asio/thread_pool.hpp"
#include "boost/asio/write.hpp"
#include "boost/beast/core/flat_buffer.hpp"
#include "boost/beast/http/parser.hpp"
#include "boost/beast/http/string_body.hpp"

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "host/serving/x509.h"

namespace hawser::serving {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;
using RequestParser = beast::http::request_parser<beast::http::string_body>;

constexpr size_t kReadSize = 4096;
constexpr absl::Duration kLingerTime = absl::Seconds(2);

class Connection;

// For the network's thread, but for `handler`.
struct ServerState {
  const Limits limits;
  Handler& handler;
  asio::io_context& network;
  asio::thread_pool& workers;
  std::vector<std::shared_ptr<Connection>> connections;
  size_t slow_requests = 0;
};

template <typename View>
std::string CopyView(const View& view) {
  return {view.data(), view.size()};
}

Request ToRequest(RequestParser::value_type message, const SSL* connection) {
  const std::string target = CopyView(message.target());
  const size_t mark = target.find('?');
  Request request{.method = CopyView(message.method_string()),
                  .path = target.substr(0, mark),
                  .query = mark == std::string::npos ? "" : target.substr(mark + 1),
                  .body = std::move(message.body()),
                  .client_chain = Certificates::FromClient(connection)};
  for (const auto& field : message) {
    request.headers.emplace_back(CopyView(field.name_string()), CopyView(field.value()));
  }
  return request;
}

std::string ResponseHead(const Response& response, bool keep_alive) {
  const auto reason = beast::http::obsolete_reason(
      beast::http::int_to_status(static_cast<unsigned>(response.status)));
  std::string head = absl::StrCat(
      "HTTP/1.1 ", response.status, " ", CopyView(reason),
      "\r\nContent-Type: ", response.content_type, "\r\nContent-Length: ", response.body.size(),
      "\r\nCache-Control: no-cache, private\r\nX-Content-Type-Options: nosniff\r\nConnection: ",
      keep_alive ? "keep-alive" : "close", "\r\n");
  for (const auto& [name, value] : response.headers) {
    absl::StrAppend(&head, name, ": ", value, "\r\n");
  }
  return head + "\r\n";
}

Response TooBusy() {
  Response response = StatusResponse(429, "TooManyRequests", "too many requests; try again later");
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

// One request at a time: read, handle, write. A deadline runs whenever it waits for the client.
// NOLINTBEGIN(misc-no-recursion): each step only schedules the next.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(ServerState& server, tcp::socket socket, asio::ssl::context& tls)
      : server_(server),
        stream_(std::move(socket), tls),
        deadline_(server.network),
        input_(server.limits.header_bytes + kReadSize) {}

  void Start() {
    ErrorCode ignored;
    peer_ = socket().remote_endpoint(ignored).address();
    std::ignore = socket().set_option(tcp::no_delay(true), ignored);
    Expire(server_.limits.read_timeout);
    stream_.async_handshake(asio::ssl::stream_base::server, Then(&Connection::BeginRequest));
  }

  void Close() {
    const auto self = shared_from_this();
    ErrorCode ignored;
    std::ignore = socket().close(ignored);
    deadline_.cancel();
    std::erase(server_.connections, self);
  }

  [[nodiscard]] const asio::ip::address& peer() const { return peer_; }
  // Since when it has waited for the client. Empty while a worker has its request.
  [[nodiscard]] std::optional<absl::Time> waiting_since() const { return waiting_since_; }

 private:
  // One type for every completion, which keeps the library's templates from multiplying.
  struct Step {
    void operator()(const ErrorCode& error, size_t bytes = 0) const {
      if (error || !self->socket().is_open()) return self->Close();
      self->transferred_ = bytes;
      ((*self).*next)();
    }
    std::shared_ptr<Connection> self;
    void (Connection::*next)();
  };
  Step Then(void (Connection::*next)()) { return {shared_from_this(), next}; }

  tcp::socket& socket() { return stream_.next_layer(); }

  void Expire(absl::Duration after) {
    waiting_since_ = MonotonicNow();
    deadline_.expires_after(absl::ToChronoNanoseconds(after));
    deadline_.async_wait([self = shared_from_this()](const ErrorCode& error) {
      // It may have fired just before it was set again.
      if (!error && self->deadline_.expiry() <= std::chrono::steady_clock::now()) self->Close();
    });
  }

  void BeginRequest() {
    parser_.emplace();
    parser_->header_limit(static_cast<uint32_t>(server_.limits.header_bytes));
    parser_->body_limit(server_.limits.body_bytes);
    request_bytes_ = 0;
    keep_alive_ = false;
    head_only_ = false;
    Parse();
  }

  void Read() {
    const size_t room = std::min(kReadSize, input_.max_size() - input_.size());
    stream_.async_read_some(input_.prepare(room), Then(&Connection::OnRead));
  }

  void OnRead() {
    input_.commit(transferred_);
    Parse();
  }

  // The parser's own limits apply to each piece, and not to chunk headers or trailers, so the bytes
  // of the whole request are counted here.
  void Parse() {
    if (input_.size() > 0 && std::exchange(idle_, false)) Expire(server_.limits.read_timeout);
    ErrorCode error;
    while (!error && input_.size() > 0 && !parser_->is_done()) {
      const bool in_header = !parser_->is_header_done();
      const size_t used = parser_->put(input_.data(), error);
      input_.consume(used);
      request_bytes_ += used;
      const size_t seen =
          request_bytes_ + (error == beast::http::error::need_more ? input_.size() : 0);
      if (seen > server_.limits.header_bytes + (in_header ? 0 : server_.limits.body_bytes) ||
          input_.size() == input_.max_size()) {
        error = in_header ? beast::http::error::header_limit : beast::http::error::body_limit;
      }
    }
    if (error && error != beast::http::error::need_more) return Refuse(error);
    parser_->is_done() ? Dispatch() : Read();
  }

  void Refuse(const ErrorCode& error) {
    Response response{.status = 400, .body = "malformed request\n"};
    if (error == beast::http::error::header_limit) {
      response = {.status = 431, .body = "the request's headers are too large\n"};
    } else if (error == beast::http::error::body_limit) {
      response = {.status = 413, .body = "the request's body is too large\n"};
    }
    Write(std::move(response));
  }

  void Dispatch() {
    keep_alive_ = parser_->keep_alive();
    Request request = ToRequest(parser_->release(), stream_.native_handle());
    head_only_ = request.method == "HEAD";
    if (server_.handler.IsQuick(request)) return Write(HandleSafely(request));
    if (server_.slow_requests >= server_.limits.slow_requests) return Write(TooBusy());

    ++server_.slow_requests;
    waiting_since_.reset();
    deadline_.expires_at(asio::steady_timer::time_point::max());
    const absl::Time give_up = MonotonicNow() + server_.limits.queue_timeout;
    auto work = [self = shared_from_this(), request = std::move(request), give_up]() mutable {
      Response response = MonotonicNow() > give_up ? TooBusy() : self->HandleSafely(request);
      asio::io_context& network = self->server_.network;
      asio::post(network, [self = std::move(self), response = std::move(response)]() mutable {
        --self->server_.slow_requests;
        self->Write(std::move(response));
      });
    };
    asio::post(server_.workers, std::move(work));
  }

  // No request may take the controllers down with it.
  [[nodiscard]] Response HandleSafely(const Request& request) const {
    try {
      return server_.handler.Handle(request);
    } catch (const std::exception& error) {
      LogError("Failed to serve a request", {{"path", request.path}, {"err", error.what()}});
      return StatusResponse(500, "InternalError", "the request failed; see the host's log");
    }
  }

  void Write(Response response) {
    output_ = ResponseHead(response, keep_alive_);
    if (!head_only_) output_ += std::exchange(response.body, {});
    Expire(server_.limits.write_timeout);
    asio::async_write(stream_, asio::buffer(output_), Then(&Connection::OnWritten));
  }

  void OnWritten() {
    std::string().swap(output_);
    if (keep_alive_) {
      input_.shrink_to_fit();
      idle_ = true;
      Expire(server_.limits.idle_timeout);
      return BeginRequest();
    }
    Expire(kLingerTime);
    // Sends our close_notify without waiting for the client's.
    SSL_set_shutdown(stream_.native_handle(), SSL_RECEIVED_SHUTDOWN);
    stream_.async_shutdown(Then(&Connection::Linger));
  }

  // Closing with unread input resets the connection, and the client might never see the reply.
  void Linger() {
    ErrorCode ignored;
    std::ignore = socket().shutdown(tcp::socket::shutdown_send, ignored);
    input_.clear();
    socket().async_read_some(input_.prepare(kReadSize), Then(&Connection::Linger));
  }

  ServerState& server_;
  asio::ssl::stream<tcp::socket> stream_;
  asio::steady_timer deadline_;
  asio::ip::address peer_;
  std::optional<absl::Time> waiting_since_;
  beast::flat_buffer input_;
  std::optional<RequestParser> parser_;
  std::string output_;
  size_t transferred_ = 0;
  size_t request_bytes_ = 0;
  bool idle_ = false;
  bool keep_alive_ = false;
  bool head_only_ = false;
};

class AsioServer final : public HttpsServer {
 public:
  // Throws, as the library does.
  AsioServer(int listener, SSL_CTX* context, Handler& handler, const Limits& limits)
      : tls_(Retained(context)),
        workers_(limits.workers),
        state_{.limits = limits, .handler = handler, .network = network_, .workers = workers_},
        acceptor_(network_),
        pause_(network_) {
    sockaddr_storage address{};
    socklen_t size = sizeof(address);
    getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
    if (address.ss_family == AF_INET6) protocol_ = tcp::v6();
    acceptor_.assign(protocol_, listener);
    AwaitClient();
    thread_ = std::thread([this] { Run(); });
  }

  ~AsioServer() override {
    network_.stop();
    thread_.join();
    workers_.stop();
    workers_.join();
  }

 private:
  static SSL_CTX* Retained(SSL_CTX* context) {
    SSL_CTX_up_ref(context);
    return context;
  }

  void Run() {
    while (!network_.stopped()) {
      try {
        network_.run();
      } catch (const std::exception& error) {
        LogError("Failed to serve a connection", {{"err", error.what()}});
      }
    }
  }

  void AwaitClient() {
    acceptor_.async_wait(tcp::acceptor::wait_read, [this](const ErrorCode&) { Accept(); });
  }

  // Not the library's accept, whose sockets a supervised plugin would inherit. One at a time, so
  // that a flood of clients cannot starve those that are connected.
  void Accept() {
    const int fd =
        accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0 && errno == EAGAIN) return AwaitClient();
    // Out of descriptors, say.
    const bool wait = fd < 0 && errno != ECONNABORTED && errno != EINTR;
    pause_.expires_after(std::chrono::milliseconds(wait ? 100 : 0));
    pause_.async_wait([this](const ErrorCode&) { Accept(); });
    if (fd < 0) return;

    tcp::socket socket(network_, protocol_, fd);
    if (state_.connections.size() >= state_.limits.connections) MakeRoom();
    const auto connection = std::make_shared<Connection>(state_, std::move(socket), tls_);
    state_.connections.push_back(connection);
    connection->Start();
  }

  void MakeRoom() {
    std::map<asio::ip::address, int> held;
    for (const auto& connection : state_.connections) ++held[connection->peer()];
    const auto rank = [&](const std::shared_ptr<Connection>& connection) {
      const std::optional<absl::Time> since = connection->waiting_since();
      return std::tuple(!since.has_value(), -held[connection->peer()], since);
    };
    (*std::min_element(state_.connections.begin(), state_.connections.end(),
                       [&](const auto& a, const auto& b) { return rank(a) < rank(b); }))
        ->Close();
  }

  asio::ssl::context tls_;
  asio::io_context network_{1};
  asio::thread_pool workers_;
  ServerState state_;
  tcp protocol_ = tcp::v4();
  tcp::acceptor acceptor_;
  asio::steady_timer pause_;
  std::thread thread_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<std::unique_ptr<HttpsServer>> HttpsServer::Start(int listener, SSL_CTX* context,
                                                                Handler& handler,
                                                                const Limits& limits) {
  try {
    return std::make_unique<AsioServer>(listener, context, handler, limits);
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("cannot start the HTTPS server: ", error.what()));
  }
}

}  // namespace hawser::serving
