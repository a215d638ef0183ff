#include "host/serving/tls.h"

#include <openssl/err.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/files.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"

namespace hawser::serving {
namespace {

absl::StatusOr<std::unique_ptr<Followed<KeyPair, PemPair>>> FollowPair(
    absl::string_view flag, const std::string& cert_file, const std::string& key_file) {
  const auto read = [cert_file, key_file]() -> absl::StatusOr<PemPair> {
    PemPair pem;
    HAWSER_ASSIGN_OR_RETURN(pem.certificate, ReadConfigFile(cert_file));
    HAWSER_ASSIGN_OR_RETURN(pem.key, ReadConfigFile(key_file));
    return pem;
  };
  return Followed<KeyPair, PemPair>::Load(absl::StrCat(flag, " (", cert_file, ", ", key_file, ")"),
                                          read, KeyPair::FromPem);
}

absl::StatusOr<PemPair> MakeOwnPair(const host::ServingOptions& options) {
  std::string names = "DNS:localhost,IP:127.0.0.1";
  if (const std::string bound = options.bind_address.ToString();
      !options.bind_address.is_unspecified() && bound != "127.0.0.1") {
    absl::StrAppend(&names, ",IP:", bound);
  }
  // An RSA key takes far longer to make, so it is used only if the suites need one.
  const std::vector<std::string>& suites = options.tls.cipher_suites;
  const bool ecdsa = suites.empty() || std::any_of(suites.begin(), suites.end(), [](const auto& s) {
                       return absl::StrContains(s, "_ECDSA_");
                     });
  return MakeSelfSigned(names, ecdsa ? KeyType::kEcdsa : KeyType::kRsa);
}

absl::Status SetCipherSuites(SSL_CTX* context, const std::vector<std::string>& suites) {
  std::vector<std::string> names;
  bool only_tls13 = true;
  for (std::string suite : suites) {
    // Go's older spelling.
    if (absl::EndsWith(suite, "_POLY1305")) suite += "_SHA256";
    const absl::string_view name = OPENSSL_cipher_name(suite.c_str());
    const bool obsolete = absl::StrContains(suite, "_RC4_") || absl::StrContains(suite, "_3DES_");
    if (name == "(NONE)" && !obsolete) {
      return absl::InvalidArgumentError(absl::StrCat("unknown suite ", QuotedExcerpt(suite)));
    }
    // As in Go, the suites of TLS 1.3 are always on.
    if (!absl::StrContains(suite, "_WITH_")) continue;
    only_tls13 = false;
    if (obsolete) {
      LogWarning("An obsolete suite of --tls-cipher-suites is left out", {{"suite", suite}});
    } else {
      names.emplace_back(name);
    }
  }
  if (!suites.empty() && only_tls13) SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  const std::string list = only_tls13 ? "ECDHE+AESGCM:ECDHE+CHACHA20" : absl::StrJoin(names, ":");
  if (list.empty() || SSL_CTX_set_cipher_list(context, list.c_str()) != 1) {
    return absl::InvalidArgumentError("none of the suites can be used");
  }
  return absl::OkStatus();
}

absl::Status SetCurves(SSL_CTX* context, const std::vector<int>& curves) {
  const std::map<int, std::string> known = {{23, "P-256"},
                                            {24, "P-384"},
                                            {25, "P-521"},
                                            {29, "X25519"},
                                            {30, "X448"},
                                            {4587, "SecP256r1MLKEM768"},
                                            {4588, "X25519MLKEM768"},
                                            {4589, "SecP384r1MLKEM1024"}};
  std::vector<std::string> usable;
  for (const int id : curves) {
    const auto found = known.find(id);
    if (found == known.end()) return absl::InvalidArgumentError(absl::StrCat("unknown group ", id));
    if (std::find(usable.begin(), usable.end(), found->second) != usable.end()) continue;
    usable.push_back(found->second);
    if (SSL_CTX_set1_groups_list(context, absl::StrJoin(usable, ":").c_str()) != 1) {
      ERR_clear_error();
      usable.pop_back();
      LogWarning("This OpenSSL lacks a group of --tls-curve-preferences", {{"group", id}});
    }
  }
  if (!curves.empty() && usable.empty()) {
    return absl::InvalidArgumentError("none of the groups can be used");
  }
  return absl::OkStatus();
}

absl::Status ConfigureContext(SSL_CTX* context, const host::TlsOptions& options) {
  SSL_CTX_set_min_proto_version(context, options.require_tls13 ? TLS1_3_VERSION : TLS1_2_VERSION);
  // A resumed session would lose the client's chain, and outlive a change of certificate.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION |
                                   SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(
      context, [](X509_STORE_CTX* /*chain*/, void* /*data*/) { return 1; }, nullptr);
  HAWSER_RETURN_IF_ERROR(
      Annotate(SetCipherSuites(context, options.cipher_suites), "--tls-cipher-suites"));
  return Annotate(SetCurves(context, options.curves), "--tls-curve-preferences");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tls>> Tls::Create(const host::ServingOptions& options) {
  std::unique_ptr<Tls> tls(new Tls);
  tls->context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (tls->context_ == nullptr) {
    return absl::InternalError(absl::StrCat("cannot set up TLS: ", TakeOpenSslError()));
  }
  HAWSER_RETURN_IF_ERROR(ConfigureContext(tls->context(), options.tls));
  HAWSER_RETURN_IF_ERROR(tls->LoadDefault(options));
  for (const host::SniCertificate& sni : options.tls.sni) {
    HAWSER_ASSIGN_OR_RETURN(auto pair,
                            FollowPair("--tls-sni-cert-key", sni.cert_file, sni.key_file));
    tls->named_.push_back({sni.names, std::move(pair)});
  }
  // Names that the flag gives win over those found in a certificate.
  std::stable_partition(tls->named_.begin(), tls->named_.end(),
                        [](const Named& named) { return !named.names.empty(); });
  const auto present = [](SSL* connection, void* self) {
    const char* name = SSL_get_servername(connection, TLSEXT_NAMETYPE_host_name);
    return static_cast<Tls*>(self)->Choose(name == nullptr ? "" : name)->Use(connection) ? 1 : 0;
  };
  SSL_CTX_set_cert_cb(tls->context(), present, tls.get());
  return tls;
}

absl::Status Tls::LoadDefault(const host::ServingOptions& options) {
  const host::TlsOptions& tls = options.tls;
  if (!tls.cert_file.empty()) {
    HAWSER_ASSIGN_OR_RETURN(default_, FollowPair("--tls-cert-file", tls.cert_file, tls.key_file));
    return absl::OkStatus();
  }
  if (tls.cert_dir.empty()) {
    HAWSER_ASSIGN_OR_RETURN(const PemPair pem, MakeOwnPair(options));
    HAWSER_ASSIGN_OR_RETURN(
        default_, FollowedPair::Load("self-signed", [pem] { return pem; }, KeyPair::FromPem));
    return absl::OkStatus();
  }
  const std::string cert_file = tls.cert_dir + "/cloud-controller-manager.crt";
  const std::string key_file = tls.cert_dir + "/cloud-controller-manager.key";
  // A failure here shows, with its cause, when the file is written or read.
  std::error_code ignored;
  if (!std::filesystem::exists(cert_file, ignored) && !std::filesystem::exists(key_file, ignored)) {
    std::filesystem::create_directories(tls.cert_dir, ignored);
    HAWSER_ASSIGN_OR_RETURN(const PemPair pem, MakeOwnPair(options));
    HAWSER_RETURN_IF_ERROR(Annotate(WriteFileAtomically(key_file, pem.key), "--cert-dir"));
    HAWSER_RETURN_IF_ERROR(Annotate(WriteFileAtomically(cert_file, pem.certificate), "--cert-dir"));
    std::filesystem::permissions(cert_file, std::filesystem::perms{0644}, ignored);
  }
  HAWSER_ASSIGN_OR_RETURN(default_, FollowPair("--cert-dir", cert_file, key_file));
  return absl::OkStatus();
}

std::shared_ptr<const KeyPair> Tls::Choose(const std::string& server_name) const {
  if (server_name.empty()) return default_->get();
  const std::string wildcard =
      "*" + server_name.substr(std::min(server_name.find('.'), server_name.size()));
  for (const std::string& wanted : {server_name, wildcard}) {
    for (const Named& named : named_) {
      std::shared_ptr<const KeyPair> pair = named.pair->get();
      std::vector<std::string> names = named.names;
      if (names.empty()) {
        names = pair->chain().dns_names();
        names.push_back(pair->chain().common_name());
      }
      const auto matches = [&](const auto& name) { return absl::EqualsIgnoreCase(name, wanted); };
      if (std::any_of(names.begin(), names.end(), matches)) return pair;
    }
  }
  return default_->get();
}

void Tls::Reload() {
  default_->Reload();
  for (const Named& named : named_) named.pair->Reload();
}

}  // namespace hawser::serving
