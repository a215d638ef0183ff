#include "host/serving/x509.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/status.h"

namespace hawser::serving {
namespace {

template <typename T>
std::unique_ptr<T, void (*)(T*)> Own(T* object, void (*release)(T*)) {
  return {object, release};
}

std::shared_ptr<STACK_OF(X509)> OwnStack(STACK_OF(X509) * stack) {
  return {stack, [](STACK_OF(X509) * owned) { sk_X509_pop_free(owned, X509_free); }};
}

auto ReadingBio(absl::string_view bytes) {
  return Own(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_free_all);
}

std::string BioText(BIO* bio) {
  std::string text(BIO_ctrl_pending(bio), '\0');
  BIO_read(bio, text.data(), static_cast<int>(text.size()));
  return text;
}

// OpenSSL would otherwise ask on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

std::string Asn1Text(const ASN1_STRING* value) {
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, value);
  std::string text = size > 0 ? std::string(bytes, bytes + size) : "";
  OPENSSL_free(bytes);
  return text;
}

std::vector<std::string> SubjectEntries(const X509* certificate, int nid) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  std::vector<std::string> values;
  for (int at = X509_NAME_get_index_by_NID(subject, nid, -1); at >= 0;
       at = X509_NAME_get_index_by_NID(subject, nid, at)) {
    values.push_back(Asn1Text(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at))));
  }
  return values;
}

bool AddExtension(X509* certificate, int nid, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  const auto extension =
      Own(X509V3_EXT_conf_nid(nullptr, &context, nid, value), X509_EXTENSION_free);
  return extension != nullptr && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool SignOwnCertificate(X509* certificate, EVP_PKEY* key, const std::string& alternative_names) {
  constexpr int kHour = 3600;
  const absl::Time now = absl::Now();
  const std::string name = absl::StrCat("localhost@", absl::ToUnixSeconds(now));
  X509_NAME* subject = X509_get_subject_name(certificate);
  return X509_set_version(certificate, X509_VERSION_3) == 1 &&
         ASN1_INTEGER_set_int64(X509_get_serialNumber(certificate), absl::ToUnixNanos(now)) == 1 &&
         X509_time_adj_ex(X509_getm_notBefore(certificate), 0, -kHour, nullptr) != nullptr &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), 365, -kHour, nullptr) != nullptr &&
         X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_UTF8,
                                    reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                    0) == 1 &&
         X509_set_issuer_name(certificate, subject) == 1 &&
         X509_set_pubkey(certificate, key) == 1 &&
         AddExtension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
         AddExtension(certificate, NID_ext_key_usage, "serverAuth") &&
         AddExtension(certificate, NID_subject_alt_name, alternative_names.c_str()) &&
         X509_sign(certificate, key, EVP_sha256()) > 0;
}

}  // namespace

std::string TakeOpenSslError() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason == nullptr ? "unknown error" : reason;
}

absl::StatusOr<std::shared_ptr<const Certificates>> Certificates::FromPem(absl::string_view pem) {
  ERR_clear_error();
  const auto input = ReadingBio(pem);
  const auto read = [&] { return PEM_read_bio_X509(input.get(), nullptr, NoPassword, nullptr); };
  Certificates result;
  result.first_.reset(read(), X509_free);
  result.rest_ = OwnStack(sk_X509_new_null());
  while (X509* next = result.first_ == nullptr ? nullptr : read()) {
    sk_X509_push(result.rest_.get(), next);
  }
  // Anything but the end of the input means a damaged or half-written file.
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE) {
    return absl::InvalidArgumentError(absl::StrCat("a bad certificate: ", TakeOpenSslError()));
  }
  ERR_clear_error();
  if (result.first_ == nullptr) return absl::InvalidArgumentError("no PEM certificate");
  return std::make_shared<const Certificates>(std::move(result));
}

std::shared_ptr<const Certificates> Certificates::FromClient(const SSL* connection) {
  Certificates result;
  result.first_.reset(SSL_get1_peer_certificate(connection), X509_free);
  if (result.first_ == nullptr) return nullptr;
  STACK_OF(X509)* rest = SSL_get_peer_cert_chain(connection);
  result.rest_ = OwnStack(rest == nullptr ? sk_X509_new_null() : X509_chain_up_ref(rest));
  return std::make_shared<const Certificates>(std::move(result));
}

absl::Status Certificates::VerifyClient(const Certificates& authorities) const {
  // A failure left in the queue would be blamed on this thread's next TLS call.
  const absl::Cleanup clear = [] { ERR_clear_error(); };
  const auto store = Own(X509_STORE_new(), X509_STORE_free);
  const auto context = Own(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  X509_STORE_add_cert(store.get(), authorities.first_.get());
  for (int i = 0; i < sk_X509_num(authorities.rest_.get()); ++i) {
    X509_STORE_add_cert(store.get(), sk_X509_value(authorities.rest_.get(), i));
  }
  // As in Go, an authority need not be a root.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  if (X509_STORE_CTX_init(context.get(), store.get(), first_.get(), rest_.get()) == 1 &&
      X509_STORE_CTX_set_purpose(context.get(), X509_PURPOSE_SSL_CLIENT) == 1 &&
      X509_verify_cert(context.get()) == 1) {
    return absl::OkStatus();
  }
  return absl::UnauthenticatedError(
      X509_verify_cert_error_string(X509_STORE_CTX_get_error(context.get())));
}

std::string Certificates::common_name() const {
  const std::vector<std::string> names = SubjectEntries(first_.get(), NID_commonName);
  return names.empty() ? "" : names.back();
}

std::vector<std::string> Certificates::organizations() const {
  return SubjectEntries(first_.get(), NID_organizationName);
}

std::vector<std::string> Certificates::dns_names() const {
  const auto entries = Own(static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(
                               first_.get(), NID_subject_alt_name, nullptr, nullptr)),
                           GENERAL_NAMES_free);
  std::vector<std::string> names;
  for (int i = 0; i < sk_GENERAL_NAME_num(entries.get()); ++i) {
    int type = 0;
    const void* value = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(entries.get(), i), &type);
    if (type == GEN_DNS) names.push_back(Asn1Text(static_cast<const ASN1_STRING*>(value)));
  }
  return names;
}

absl::StatusOr<std::shared_ptr<const KeyPair>> KeyPair::FromPem(const PemPair& pem) {
  const absl::Cleanup clear = [] { ERR_clear_error(); };
  KeyPair pair;
  HAWSER_ASSIGN_OR_RETURN(pair.chain_, Certificates::FromPem(pem.certificate));
  pair.key_.reset(PEM_read_bio_PrivateKey(ReadingBio(pem.key).get(), nullptr, NoPassword, nullptr),
                  EVP_PKEY_free);
  if (pair.key_ == nullptr) return absl::InvalidArgumentError("no unencrypted PEM private key");
  if (X509_check_private_key(pair.chain_->first_.get(), pair.key_.get()) != 1) {
    return absl::InvalidArgumentError("the key does not match the certificate");
  }
  return std::make_shared<const KeyPair>(std::move(pair));
}

bool KeyPair::Use(SSL* connection) const {
  SSL_certs_clear(connection);
  return SSL_use_cert_and_key(connection, chain_->first_.get(), key_.get(), chain_->rest_.get(),
                              /*override=*/1) == 1;
}

absl::StatusOr<PemPair> MakeSelfSigned(const std::string& alternative_names, KeyType type) {
  const auto key =
      Own(type == KeyType::kRsa ? EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{2048})
                                : EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
          EVP_PKEY_free);
  const auto certificate = Own(X509_new(), X509_free);
  const auto certificate_pem = Own(BIO_new(BIO_s_mem()), BIO_free_all);
  const auto key_pem = Own(BIO_new(BIO_s_mem()), BIO_free_all);
  if (key == nullptr || !SignOwnCertificate(certificate.get(), key.get(), alternative_names) ||
      PEM_write_bio_X509(certificate_pem.get(), certificate.get()) != 1 ||
      PEM_write_bio_PrivateKey(key_pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) !=
          1) {
    return absl::InternalError(
        absl::StrCat("cannot make a self-signed certificate: ", TakeOpenSslError()));
  }
  return PemPair{BioText(certificate_pem.get()), BioText(key_pem.get())};
}

}  // namespace hawser::serving
