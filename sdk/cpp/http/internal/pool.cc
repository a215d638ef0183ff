#include "hawser/http/internal/pool.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

namespace hawser::http::internal {
namespace {

const char* PathOrNull(const std::string& path) { return path.empty() ? nullptr : path.c_str(); }

const char* PathFromVariable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr && *value != '\0' ? value : nullptr;
}

void SetPem(OptionSetter& set, CURLoption option, const std::string& pem) {
  // libcurl only reads the bytes.
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};  // NOLINT(*-cast)
  set(option, &blob);
}

}  // namespace

Pool::Pool(TlsOptions tls) : tls_(std::move(tls)), share_(curl_share_init(), curl_share_cleanup) {
  curl_share_setopt(share_.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  curl_share_setopt(share_.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_DNS);
}

CURLcode Pool::Attach(CURL* easy) const {
  OptionSetter set(easy);
  set(CURLOPT_SHARE, share_.get());
  set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set(CURLOPT_PROXY_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
  set(CURLOPT_SSL_SESSIONID_CACHE, 0L);
  set(CURLOPT_SSL_VERIFYPEER, tls_.insecure ? 0L : 1L);
  set(CURLOPT_SSL_VERIFYHOST, tls_.insecure ? 0L : 2L);
  if (tls_.certificate_pem.empty()) {
    set(CURLOPT_SSLCERT, PathOrNull(tls_.certificate_file));
  } else {
    SetPem(set, CURLOPT_SSLCERT_BLOB, tls_.certificate_pem);
  }
  if (tls_.key_pem.empty()) {
    set(CURLOPT_SSLKEY, PathOrNull(tls_.key_file));
  } else {
    SetPem(set, CURLOPT_SSLKEY_BLOB, tls_.key_pem);
  }
  set(CURLOPT_KEYPASSWD, "");  // Or OpenSSL asks the terminal for an encrypted key's password.
  return set.result() == CURLE_OK ? SetAuthorities(easy) : set.result();
}

// libcurl trusts its built-in bundle and folder beside whatever else it is given, so both are
// always set. It also parses a bundle anew for each connection, unless no folder is set.
CURLcode Pool::SetAuthorities(CURL* easy) const {
  OptionSetter set(easy);
  const char* file = nullptr;
  const char* folder = nullptr;
  if (!tls_.ca_pem.empty()) {
    SetPem(set, CURLOPT_CAINFO_BLOB, tls_.ca_pem);
  } else if (!tls_.ca_file.empty()) {
    file = tls_.ca_file.c_str();
    set(CURLOPT_CA_CACHE_TIMEOUT, 60L);
  } else if (!tls_.insecure) {
    file = PathFromVariable("SSL_CERT_FILE");
    folder = PathFromVariable("SSL_CERT_DIR");
    if (file == nullptr && folder == nullptr) {
      curl_easy_getinfo(easy, CURLINFO_CAINFO, &file);
      if (file == nullptr || access(file, R_OK) != 0) {
        file = nullptr;
        curl_easy_getinfo(easy, CURLINFO_CAPATH, &folder);
      }
    }
  }
  set(CURLOPT_CAINFO, file);
  set(CURLOPT_CAPATH, folder);
  return set.result();
}

}  // namespace hawser::http::internal
