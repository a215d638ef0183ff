#include "hawser/http/internal/transfer.h"

#include <sys/socket.h>

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/status.h"

namespace hawser::http::internal {
namespace {

constexpr size_t kMaxHeaderBytes = size_t{256} << 10;
// Each TLS record is a piece, and each piece that is handed over may wake another thread.
constexpr size_t kGatheredBytes = size_t{64} << 10;

bool IsToken(absl::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("!#$%&'*+-.^_`|~", c);
  });
}

absl::Status CheckRequest(const Request& request, const Url& url) {
  if (url.scheme != "http" && url.scheme != "https") {
    return absl::InvalidArgumentError("the URL's scheme must be http or https");
  }
  if (!url.userinfo.empty()) return absl::InvalidArgumentError("the URL holds a user name");
  if (!IsToken(request.method)) return absl::InvalidArgumentError("the method is malformed");
  for (const auto& [name, value] : request.headers) {
    if (!IsToken(name)) {
      return absl::InvalidArgumentError(
          absl::StrCat("\"", absl::CHexEscape(name), "\" is not a header's name"));
    }
    if (std::any_of(value.begin(), value.end(),
                    [](char c) { return c != '\t' && absl::ascii_iscntrl(c); })) {
      return absl::InvalidArgumentError(
          absl::StrCat("the header ", name, " holds a line break or another control character"));
    }
  }
  return absl::OkStatus();
}

template <typename List>
void AppendLine(List& list, const std::string& line) {
  list.reset(curl_slist_append(list.release(), line.c_str()));
}

}  // namespace

Transfer::Transfer(Request request, std::shared_ptr<Receiver> receiver)
    : request_(std::move(request)),
      receiver_(std::move(receiver)),
      deadline_(MonotonicNow() + request_.timeout) {}

Transfer::~Transfer() {
  if (multi_ != nullptr) curl_multi_remove_handle(multi_, easy_.get());
}

absl::Status Transfer::Begin(CURLM* multi, std::shared_ptr<const Pool> pool,
                             const ProxyRules& proxies, absl::Duration connect_timeout) {
  HAWSER_ASSIGN_OR_RETURN(const Url url, Url::Parse(request_.url));
  HAWSER_RETURN_IF_ERROR(CheckRequest(request_, url));
  origin_ = absl::StrCat(url.scheme, "://", url.authority());
  pool_ = std::move(pool);
  easy_.reset(curl_easy_init());
  if (easy_ == nullptr) return ErrorFor(CURLE_FAILED_INIT);
  if (const CURLcode result = pool_->Attach(easy_.get()); result != CURLE_OK) {
    return ErrorFor(result);
  }

  OptionSetter set(easy_.get());
  // Not HTTP/2: libcurl 7.88 cannot time out a PING, and lets a paused stream buffer 32 MB.
  set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // Or cancelling would wait for a name look-up to end.
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(absl::ToInt64Milliseconds(connect_timeout)));
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, 30L);
  set(CURLOPT_TCP_KEEPINTVL, 15L);
  set(CURLOPT_MAXAGE_CONN, 50L);  // Load balancers commonly drop an idle connection after 60 s.
  set(CURLOPT_UPLOAD_BUFFERSIZE, 16L << 10);
  const std::optional<Url> proxy = proxies.For(url);
  set(CURLOPT_PROXY, proxy ? proxy->ToString().c_str() : "");
  set(CURLOPT_NOPROXY, "");
  set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  SetTarget(set, url, pool_->tls().server_name);
  SetMessage(set);
  SetCallbacks(set);
  if (set.result() != CURLE_OK) return ErrorFor(set.result());

  if (curl_multi_add_handle(multi, easy_.get()) != CURLM_OK) return ErrorFor(CURLE_FAILED_INIT);
  multi_ = multi;
  last_heard_ = began_ = MonotonicNow();
  return absl::OkStatus();
}

void Transfer::SetTarget(OptionSetter& set, Url url, const std::string& server_name) {
  if (url.scheme == "https" && !server_name.empty()) {
    // libcurl verifies the URL's host, so the name goes there and the real host everywhere else.
    if (!FindHeader(request_.headers, "Host")) {
      request_.headers.emplace_back("Host", url.authority());
    }
    url.port = url.effective_port();
    AppendLine(connect_to_, absl::StrCat("::", url.authority()));
    set(CURLOPT_CONNECT_TO, connect_to_.get());
    url.host = server_name;
  }
  set(CURLOPT_URL, url.ToString().c_str());
  set(CURLOPT_PATH_AS_IS, 1L);
}

void Transfer::SetMessage(OptionSetter& set) {
  const std::string& method = request_.method;
  if (method == "HEAD") {
    set(CURLOPT_NOBODY, 1L);
  } else if (!request_.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
  }
  set(CURLOPT_CUSTOMREQUEST, method.c_str());
  // To libcurl "Name;" is an empty header, and "Name:" removes one of its own.
  for (const auto& [name, value] : request_.headers) {
    const bool empty = absl::StripAsciiWhitespace(value).empty();
    AppendLine(headers_, empty ? absl::StrCat(name, ";") : absl::StrCat(name, ": ", value));
  }
  for (const char* name : {"Accept", "Content-Type", "Expect"}) {
    if (!FindHeader(request_.headers, name)) AppendLine(headers_, absl::StrCat(name, ":"));
  }
  set(CURLOPT_HTTPHEADER, headers_.get());
}

void Transfer::SetCallbacks(OptionSetter& set) {
  set(CURLOPT_ERRORBUFFER, error_text_.data());
  set(CURLOPT_PREREQDATA, this);
  set(CURLOPT_HEADERDATA, this);
  set(CURLOPT_WRITEDATA, this);
  const curl_prereq_callback on_connected = [](void* self, char*, char*, int, int) {
    return static_cast<Transfer*>(self)->OnConnected() ? CURL_PREREQFUNC_OK : CURL_PREREQFUNC_ABORT;
  };
  const curl_write_callback on_header = [](char* data, size_t, size_t size, void* self) -> size_t {
    return static_cast<Transfer*>(self)->OnHeader({data, size}) ? size : CURL_WRITEFUNC_ERROR;
  };
  const curl_write_callback on_body = [](char* data, size_t, size_t size, void* self) {
    return static_cast<Transfer*>(self)->OnBody({data, size});
  };
  // libcurl's own sockets would stay open in every program that this one starts.
  const curl_opensocket_callback open_socket = [](void*, curlsocktype, curl_sockaddr* address) {
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  };
  set(CURLOPT_OPENSOCKETFUNCTION, open_socket);
  set(CURLOPT_PREREQFUNCTION, on_connected);
  set(CURLOPT_HEADERFUNCTION, on_header);
  set(CURLOPT_WRITEFUNCTION, on_body);
}

// When a kept connection closes without a reply, libcurl sends any request again, even a POST that
// the server has acted on. That shows here as a second call.
bool Transfer::OnConnected() {
  if (receiver_->ended()) return false;
  const bool repeatable =
      request_.idempotent || request_.method == "GET" || request_.method == "HEAD";
  if (!std::exchange(sent_, true) || repeatable) return true;
  refusal_ = absl::UnavailableError("the connection was closed before a reply");
  return false;
}

bool Transfer::OnHeader(absl::string_view line) {
  last_heard_ = MonotonicNow();
  header_bytes_ += line.size();
  if (header_bytes_ > kMaxHeaderBytes) {
    refusal_ = absl::OutOfRangeError("the reply's headers are too large");
    return false;
  }
  if (head_complete_) return true;  // A trailer.
  line = absl::StripAsciiWhitespace(line);
  if (absl::StartsWith(line, "HTTP/")) {
    response_.headers.clear();  // Those of a 1xx reply.
    return absl::SimpleAtoi(line.substr(line.find(' ') + 1, 3), &response_.status);
  }
  if (const size_t colon = line.find(':'); colon != absl::string_view::npos) {
    response_.headers.emplace_back(line.substr(0, colon),
                                   absl::StripAsciiWhitespace(line.substr(colon + 1)));
  } else if (line.empty() && response_.status >= 200) {
    head_complete_ = true;
    if (receiver_->streams() && response_.ok()) {
      paused_ = receiver_->Data(response_, "") == Flow::kPause;
    }
  }
  return true;
}

size_t Transfer::OnBody(absl::string_view bytes) {
  if (receiver_->ended()) return CURL_WRITEFUNC_ERROR;
  if (paused_) return CURL_WRITEFUNC_PAUSE;  // libcurl keeps these bytes and offers them again.
  last_heard_ = MonotonicNow();
  if (receiver_->streams() && response_.ok()) {
    gathered_.append(bytes.data(), bytes.size());
    if (gathered_.size() >= kGatheredBytes) Deliver();
  } else if (response_.body.size() + bytes.size() <= request_.max_response_bytes) {
    response_.body.append(bytes.data(), bytes.size());
  } else {
    refusal_ = absl::OutOfRangeError(
        absl::StrCat("the reply is larger than ", request_.max_response_bytes, " bytes"));
    return CURL_WRITEFUNC_ERROR;
  }
  return bytes.size();
}

void Transfer::Deliver() {
  if (gathered_.empty()) return;
  paused_ = receiver_->Data(response_, gathered_) == Flow::kPause;
  gathered_.clear();
}

absl::Status Transfer::Tend(absl::Time now) {
  if (receiver_->ended()) return absl::CancelledError("request cancelled");
  if (receiver_->TakeResume() && std::exchange(paused_, false)) {
    last_heard_ = now;
    if (const CURLcode result = curl_easy_pause(easy_.get(), CURLPAUSE_CONT); result != CURLE_OK) {
      return ErrorFor(result);
    }
    Deliver();
  }
  if (now < deadline()) return absl::OkStatus();
  return absl::DeadlineExceededError(
      now >= deadline_
          ? absl::StrCat("timed out after ", absl::FormatDuration(request_.timeout))
          : absl::StrCat("nothing received for ", absl::FormatDuration(request_.idle_timeout)));
}

absl::Time Transfer::deadline() const {
  return paused_ ? deadline_ : std::min(deadline_, last_heard_ + request_.idle_timeout);
}

absl::Status Transfer::ErrorFor(CURLcode result) const {
  if (!refusal_.ok()) return refusal_;
  const char* text = error_text_[0] != '\0' ? error_text_.data() : curl_easy_strerror(result);
  switch (result) {
    case CURLE_URL_MALFORMAT:
      return absl::InvalidArgumentError("the URL is malformed");
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_SSL_CERTPROBLEM:
      return absl::FailedPreconditionError(text);
    default:
      return absl::UnavailableError(text);
  }
}

void Transfer::Complete(CURLcode result) {
  if (result != CURLE_OK) return Fail(ErrorFor(result));
  if (!head_complete_) return Fail(absl::UnavailableError("the reply ended inside its headers"));
  receiver_->Finish(std::move(response_));
}

void Transfer::Fail(const absl::Status& error) {
  const absl::Status named = origin_.empty() ? error : Annotate(error, origin_);
  receiver_->Finish(sent_ ? named : MarkNeverSent(named));
}

}  // namespace hawser::http::internal
