// HTTP requests behind an interface that a test can fake. client.h has the real one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace hawser::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

// The first value under `name`, in any letter case.
std::optional<absl::string_view> FindHeader(const Headers& headers, absl::string_view name);

// Any reply, whatever its status. Redirects are not followed.
struct Response {
  int status = 0;
  Headers headers;
  std::string body;

  [[nodiscard]] bool ok() const { return status >= 200 && status < 300; }
  // The value, or empty if the header is absent.
  [[nodiscard]] absl::string_view header(absl::string_view name) const {
    return FindHeader(headers, name).value_or("");
  }
};

// What the receiver of a streamed body wants next. It has taken the bytes either way.
enum class Flow : uint8_t { kContinue, kPause };

struct Request {
  std::string method = "GET";
  std::string url;  // http or https, already escaped (see url.h). It is sent as written.
  Headers headers;  // Only Host and Content-Length are added.
  std::string body;

  // For the whole request, the wait for a free connection included. May be infinite.
  absl::Duration timeout = absl::Seconds(30);
  // Fails the request once nothing has arrived for this long, time spent paused apart.
  absl::Duration idle_timeout = absl::InfiniteDuration();
  // For a body that is not streamed.
  size_t max_response_bytes = size_t{32} << 20;
  // Whether it may be sent again at once when a kept connection turns out to be closed, though the
  // server may have read it. GET and HEAD always may.
  bool idempotent = false;

  // If set, the body of a 2xx reply goes here and not into the Response: first no bytes, when the
  // headers are complete, then each piece. It runs under the rules of Transport::Callback. Such a
  // request never waits for a free connection.
  std::function<Flow(const Response& head, absl::string_view bytes)> on_data;
};

// A request under way. Destroying it cancels the request: when the destructor returns, none of its
// callbacks is running on another thread, and none will start. Safe on any thread, in its own
// callbacks, and after its Transport is gone; but not under a lock that its callbacks take.
class Call {
 public:
  virtual ~Call() = default;
  // Undoes Flow::kPause.
  virtual void Resume() = 0;
};

// Thread-safe. An error means that no whole reply came. Its message names the cause, and never
// holds a query, a header's value or a password.
//   InvalidArgument     the request is malformed.
//   FailedPrecondition  TLS: the server is not trusted, or our certificate or key is unusable.
//   DeadlineExceeded    `timeout` or `idle_timeout` passed.
//   OutOfRange          the body is larger than `max_response_bytes`.
//   Cancelled           the caller of Send() gave up, or the transport was destroyed.
//   Unavailable         anything else.
// The server may have acted on the request, unless NeverSent() says otherwise.
class Transport {
 public:
  // Runs once, on the transport's thread or, in a fake, inside Start(). It must not block.
  using Callback = absl::AnyInvocable<void(absl::StatusOr<Response>)>;

  virtual ~Transport() = default;

  [[nodiscard]] virtual std::unique_ptr<Call> Start(Request request, Callback done) = 0;

  // Later requests use new connections. Those in use are closed once their requests have ended.
  virtual void CloseConnections() {}
};

// Sends the request and waits. `cancelled`, if set, is asked first and then every 20 ms.
absl::StatusOr<Response> Send(Transport& transport, Request request,
                              const std::function<bool()>& cancelled = nullptr);

// Whether it is certain that no byte of the request left this process.
bool NeverSent(const absl::Status& error);
// Returns `error` with that mark.
absl::Status MarkNeverSent(absl::Status error);

}  // namespace hawser::http
