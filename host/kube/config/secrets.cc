#include "host/kube/config/secrets.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <algorithm>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"

#include "hawser/base/files.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"

namespace hawser::kube {
namespace {

constexpr size_t kMaxSecretFileBytes = size_t{4} << 20;

int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

template <typename T>
auto ParsePem(absl::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*),
              void (*release)(T*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  T* parsed = input == nullptr ? nullptr : read(input.get(), nullptr, NoPassword, nullptr);
  ERR_clear_error();
  return std::unique_ptr<T, void (*)(T*)>(parsed, release);
}

}  // namespace

absl::Status CheckCertificate(absl::string_view pem) {
  if (ParsePem(pem, PEM_read_bio_X509, X509_free) != nullptr) return absl::OkStatus();
  return absl::InvalidArgumentError("holds no PEM certificate");
}

absl::Status CheckKeyPair(absl::string_view certificate, absl::string_view key) {
  const auto parsed_certificate = ParsePem(certificate, PEM_read_bio_X509, X509_free);
  const auto parsed_key = ParsePem(key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (parsed_certificate == nullptr) {
    return absl::InvalidArgumentError("the client certificate is not a PEM certificate");
  }
  if (parsed_key == nullptr) {
    return absl::InvalidArgumentError("the client key is not an unencrypted PEM private key");
  }
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  if (X509_check_private_key(parsed_certificate.get(), parsed_key.get()) != 1) {
    return absl::InvalidArgumentError("the client key does not belong to the client certificate");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> CleanToken(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.empty()) return absl::InvalidArgumentError("the token is empty");
  if (std::any_of(text.begin(), text.end(), absl::ascii_iscntrl)) {
    return absl::InvalidArgumentError("the token holds a line break or another control character");
  }
  RegisterSecret(text);
  return std::string(text);
}

absl::StatusOr<std::string> ReadSecretFile(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxSecretFileBytes));
  absl::StatusOr<std::string> text = NormalizeText(bytes);
  if (!text.ok()) return Annotate(text.status(), path);
  return text;
}

absl::StatusOr<std::string> ReadTokenFile(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadSecretFile(path));
  absl::StatusOr<std::string> token = CleanToken(text);
  if (!token.ok()) return Annotate(token.status(), path);
  return token;
}

}  // namespace hawser::kube
