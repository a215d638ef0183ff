#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

#include "hawser/http/internal/pool.h"
#include "hawser/http/internal/receiver.h"
#include "hawser/http/proxy.h"
#include "hawser/http/transport.h"
#include "hawser/http/url.h"

namespace hawser::http::internal {

// One request and its libcurl handle, which exists only from Begin(). For the client's thread.
class Transfer {
 public:
  Transfer(Request request, std::shared_ptr<Receiver> receiver);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  // Checks the request and adds it to `multi`.
  absl::Status Begin(CURLM* multi, std::shared_ptr<const Pool> pool, const ProxyRules& proxies,
                     absl::Duration connect_timeout);
  // Carries out a resumption that was asked for. An error means that the transfer must fail.
  absl::Status Tend(absl::Time now);
  // Hands over the pieces of a streamed body that have gathered.
  void Deliver();
  // Each hands the outcome to the receiver.
  void Complete(CURLcode result);
  void Fail(const absl::Status& error);

  // When Tend() must be called at the latest.
  [[nodiscard]] absl::Time deadline() const;
  [[nodiscard]] const Receiver& receiver() const { return *receiver_; }
  [[nodiscard]] absl::Time began() const { return began_; }
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] CURL* handle() const { return easy_.get(); }

 private:
  using List = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  void SetTarget(OptionSetter& set, Url url, const std::string& server_name);
  void SetMessage(OptionSetter& set);
  void SetCallbacks(OptionSetter& set);
  bool OnConnected();
  bool OnHeader(absl::string_view line);
  size_t OnBody(absl::string_view bytes);
  [[nodiscard]] absl::Status ErrorFor(CURLcode result) const;

  Request request_;
  std::shared_ptr<Receiver> receiver_;
  std::string origin_;
  absl::Time deadline_;
  absl::Time began_;
  absl::Time last_heard_ = absl::InfiniteFuture();
  Response response_;
  std::string gathered_;
  size_t header_bytes_ = 0;
  absl::Status refusal_;  // Why one of our callbacks ended the transfer.
  bool sent_ = false;
  bool head_complete_ = false;
  bool paused_ = false;
  std::array<char, CURL_ERROR_SIZE> error_text_{};

  CURLM* multi_ = nullptr;
  std::shared_ptr<const Pool> pool_;
  List headers_{nullptr, curl_slist_free_all};
  List connect_to_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{nullptr, curl_easy_cleanup};
};

}  // namespace hawser::http::internal
