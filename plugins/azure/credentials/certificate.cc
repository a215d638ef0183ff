#include "plugins/azure/credentials/certificate.h"

#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "openssl/err.h"
#include "openssl/pem.h"
#include "openssl/pkcs12.h"
#include "openssl/provider.h"

#include "hawser/base/files.h"
#include "hawser/base/status.h"

namespace hawser::azure {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

Bio Reading(const std::string& bytes) {
  return {BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_free};
}

std::string Written(BIO* bio) {
  char* data = nullptr;
  const auto size = static_cast<size_t>(BIO_ctrl(bio, BIO_CTRL_INFO, 0, static_cast<void*>(&data)));
  return {data, size};
}

void ReadPem(const std::string& text, std::string password, EVP_PKEY*& key, X509*& certificate) {
  // With no callback, OpenSSL takes the last argument as the password and does not prompt.
  key = PEM_read_bio_PrivateKey(Reading(text).get(), nullptr, nullptr, password.data());
  const Bio chain = Reading(text);
  while (key != nullptr &&
         (certificate = PEM_read_bio_X509(chain.get(), nullptr, nullptr, password.data()))) {
    if (X509_check_private_key(certificate, key) == 1) return;
    X509_free(certificate);
  }
}

void ReadPkcs12(const std::string& bytes, const std::string& password, EVP_PKEY*& key,
                X509*& certificate) {
  // Windows still exports with RC2, which OpenSSL keeps in a module that may be absent.
  [[maybe_unused]] static const OSSL_PROVIDER* const kLegacy =
      OSSL_PROVIDER_try_load(nullptr, "legacy", /*retain_fallbacks=*/1);
  PKCS12* bundle = d2i_PKCS12_bio(Reading(bytes).get(), nullptr);
  if (bundle != nullptr) PKCS12_parse(bundle, password.c_str(), &key, &certificate, nullptr);
  PKCS12_free(bundle);
}

}  // namespace

absl::StatusOr<ClientCertificate> ReadClientCertificate(const std::string& path,
                                                        const std::string& password) {
  HAWSER_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, size_t{1} << 20));
  EVP_PKEY* key = nullptr;
  X509* certificate = nullptr;
  const absl::Cleanup release = [&] {
    EVP_PKEY_free(key);
    X509_free(certificate);
    ERR_clear_error();
  };
  if (const auto text = NormalizeText(bytes); text.ok() && absl::StrContains(*text, "-----BEGIN")) {
    ReadPem(*text, password, key, certificate);
  } else {
    ReadPkcs12(bytes, password, key, certificate);
  }
  const Bio der(BIO_new(BIO_s_mem()), BIO_free);
  const Bio pem(BIO_new(BIO_s_mem()), BIO_free);
  if (key == nullptr || certificate == nullptr || EVP_PKEY_is_a(key, "RSA") != 1 ||
      i2d_X509_bio(der.get(), certificate) != 1 ||
      PEM_write_bio_PrivateKey(pem.get(), key, nullptr, nullptr, 0, nullptr, nullptr) != 1) {
    return absl::InvalidArgumentError(
        absl::StrCat(path,
                     " does not hold a certificate and its RSA key as PEM or PKCS#12, or "
                     "aadClientCertPassword is wrong"));
  }
  return ClientCertificate{Written(der.get()), Written(pem.get())};
}

}  // namespace hawser::azure
