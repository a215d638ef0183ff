#pragma once

#include <curl/curl.h>

#include <memory>
#include <string>

#include "hawser/http/client.h"

namespace hawser::http::internal {

// Connections made under one set of TLS options. libcurl cannot be told to close its connections,
// so a client lets go of the whole pool, which closes them once its last transfer has ended.
class Pool {
 public:
  explicit Pool(TlsOptions tls);

  // Makes `easy` use this pool, which must outlive it.
  [[nodiscard]] CURLcode Attach(CURL* easy) const;
  [[nodiscard]] const TlsOptions& tls() const { return tls_; }

 private:
  [[nodiscard]] CURLcode SetAuthorities(CURL* easy) const;

  TlsOptions tls_;
  std::unique_ptr<CURLSH, decltype(&curl_share_cleanup)> share_;
};

// Sets options in turn, and keeps the first failure.
class OptionSetter {
 public:
  explicit OptionSetter(CURL* easy) : easy_(easy) {}

  template <typename T>
  void operator()(CURLoption option, T value) {
    if (result_ == CURLE_OK) result_ = curl_easy_setopt(easy_, option, value);
  }
  [[nodiscard]] CURLcode result() const { return result_; }

 private:
  CURL* easy_;
  CURLcode result_ = CURLE_OK;
};

}  // namespace hawser::http::internal
