#include "hawser/cloud/crypto.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/log.h"

namespace hawser::cloud {
namespace {

using DigestBuffer = std::array<unsigned char, EVP_MAX_MD_SIZE>;

const unsigned char* Unsigned(absl::string_view data) {
  return reinterpret_cast<const unsigned char*>(data.empty() ? "" : data.data());
}

// No input makes these calls fail, and a wrong digest could name somebody else's resource.
void RequireOpenSsl(bool succeeded, absl::string_view what) {
  if (succeeded) return;
  LogError("OpenSSL lacks an algorithm or is out of memory", {{"algorithm", what}});
  std::abort();
}

std::string Digest(const EVP_MD* type, absl::string_view data) {
  DigestBuffer out;
  unsigned int size = 0;
  RequireOpenSsl(EVP_Digest(Unsigned(data), data.size(), out.data(), &size, type, nullptr) == 1,
                 EVP_MD_get0_name(type));
  return {out.begin(), out.begin() + size};
}

std::string Hmac(const EVP_MD* type, absl::string_view key, absl::string_view data) {
  DigestBuffer out;
  unsigned int size = 0;
  RequireOpenSsl(HMAC(type, Unsigned(key), static_cast<int>(key.size()), Unsigned(data),
                      data.size(), out.data(), &size) != nullptr,
                 "HMAC");
  return {out.begin(), out.begin() + size};
}

}  // namespace

std::string Sha256(absl::string_view data) { return Digest(EVP_sha256(), data); }
std::string Sha1(absl::string_view data) { return Digest(EVP_sha1(), data); }
std::string Md5(absl::string_view data) { return Digest(EVP_md5(), data); }

std::string HmacSha256(absl::string_view key, absl::string_view data) {
  return Hmac(EVP_sha256(), key, data);
}

std::string HmacSha1(absl::string_view key, absl::string_view data) {
  return Hmac(EVP_sha1(), key, data);
}

absl::StatusOr<std::string> SignRsaSha256(absl::string_view private_key_pem,
                                          absl::string_view data) {
  const absl::Cleanup clear_errors = [] { ERR_clear_error(); };
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(
      BIO_new_mem_buf(Unsigned(private_key_pem), static_cast<int>(private_key_pem.size())),
      BIO_free);
  // Without a callback, OpenSSL would ask the terminal for a passphrase.
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(pem.get(), nullptr, no_passphrase, nullptr), EVP_PKEY_free);
  if (key == nullptr || EVP_PKEY_is_a(key.get(), "RSA") != 1) {
    return absl::InvalidArgumentError("not an unencrypted RSA private key in PEM form");
  }
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> signer(EVP_MD_CTX_new(),
                                                                       EVP_MD_CTX_free);
  size_t size = EVP_PKEY_get_size(key.get());
  std::string signature(size, '\0');
  if (signer == nullptr ||
      EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     Unsigned(data), data.size()) != 1) {
    return absl::InvalidArgumentError("the RSA private key cannot sign");
  }
  signature.resize(size);
  return signature;
}

std::string Hex(absl::string_view bytes) { return absl::BytesToHexString(bytes); }

std::string RandomUuid() {
  std::array<unsigned char, 16> bytes;
  RequireOpenSsl(RAND_bytes(bytes.data(), bytes.size()) == 1, "random bytes");
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  const std::string hex = Hex(std::string(bytes.begin(), bytes.end()));
  return absl::StrCat(hex.substr(0, 8), "-", hex.substr(8, 4), "-", hex.substr(12, 4), "-",
                      hex.substr(16, 4), "-", hex.substr(20));
}

}  // namespace hawser::cloud
