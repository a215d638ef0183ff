#include "plugins/alibaba/api/credentials.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "openssl/evp.h"

#include "hawser/base/files.h"
#include "hawser/base/secrets.h"
#include "hawser/base/status.h"
#include "hawser/cloud/secret_files.h"
#include "plugins/alibaba/api/reply.h"

namespace hawser::alibaba {
namespace {

using Fetched = absl::StatusOr<cloud::Expiring<Credentials>>;

Fields ObjectIn(absl::string_view text) {
  return Fields::Of(ParseReply(text).value_or(cloud::Json()));
}

Fetched Temporary(Credentials keys, const std::string& expiration) {
  for (const std::string* part : {&keys.key_id, &keys.secret, &keys.token}) {
    if (part->empty()) return absl::UnavailableError("the credentials are incomplete");
    RegisterSecret(*part);
  }
  absl::Time expires;
  if (!absl::ParseTime(absl::RFC3339_full, expiration, &expires, nullptr)) {
    expires = absl::Now() + absl::Minutes(10);
  }
  return cloud::Expiring<Credentials>{std::move(keys), expires};
}

Fetched FromReply(const Fields& reply) {
  return Temporary(
      {reply.Text("AccessKeyId"), reply.Text("AccessKeySecret"), reply.Text("SecurityToken")},
      reply.Text("Expiration"));
}

// `text` is base64 of an IV and then AES-CBC blocks. Empty if it is not that, under this key.
std::string Decrypt(const std::string& text, const std::string& key) {
  constexpr int kBlock = 16;
  const EVP_CIPHER* cipher = key.size() == 16   ? EVP_aes_128_cbc()
                             : key.size() == 24 ? EVP_aes_192_cbc()
                             : key.size() == 32 ? EVP_aes_256_cbc()
                                                : nullptr;
  std::string sealed;
  if (cipher == nullptr || !absl::Base64Unescape(text, &sealed) || sealed.size() <= kBlock)
    return "";
  const auto* in = reinterpret_cast<const unsigned char*>(sealed.data());
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> state(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  std::string plain(sealed.size(), '\0');
  auto* out = reinterpret_cast<unsigned char*>(plain.data());
  int size = 0;
  int rest = 0;
  if (state == nullptr ||
      EVP_DecryptInit_ex(state.get(), cipher, nullptr,
                         reinterpret_cast<const unsigned char*>(key.data()), in) != 1 ||
      EVP_DecryptUpdate(state.get(), out, &size, in + kBlock,
                        static_cast<int>(sealed.size()) - kBlock) != 1 ||
      EVP_DecryptFinal_ex(state.get(), out + size, &rest) != 1) {
    return "";
  }
  plain.resize(size + rest);
  return std::all_of(plain.begin(), plain.end(), absl::ascii_isgraph) ? plain : "";
}

Fetched ReadAddonToken(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, cloud::ReadSecretFile(path));
  const Fields file = ObjectIn(text);
  const std::string key = file.Text("keyring");
  RegisterSecret(key);
  Fetched token = Temporary(
      {Decrypt(file.Text("access.key.id"), key), Decrypt(file.Text("access.key.secret"), key),
       Decrypt(file.Text("security.token"), key)},
      file.Text("expiration"));
  if (!token.ok()) {
    return absl::UnauthenticatedError(path + ": not an addon token that its keyring decrypts");
  }
  if (token->expires < absl::Now()) return absl::UnauthenticatedError(path + ": the token expired");
  return token;
}

Fetched ReadInstanceRole(const sdk::CallContext& context, Metadata& metadata) {
  const std::string folder = "ram/security-credentials/";
  const absl::StatusOr<std::string> role = metadata.FirstLine(context, folder);
  if (!role.ok()) return Annotate(role.status(), "no access key is set, and no RAM role was found");
  HAWSER_ASSIGN_OR_RETURN(const std::string text,
                          metadata.Document(context, folder + http::EscapeSegment(*role)));
  return FromReply(ObjectIn(text));
}

CredentialRecipe Permanent(std::string name, const Credentials& keys) {
  RegisterSecret(keys.key_id);
  RegisterSecret(keys.secret);
  return {std::move(name), [keys](const auto&, const auto&) -> Fetched {
            return cloud::Expiring<Credentials>{keys};
          }};
}

absl::StatusOr<CredentialRecipe> Rrsa(const cloud::Environment& environment) {
  const std::string path = environment.Get("ALIBABA_CLOUD_OIDC_TOKEN_FILE");
  const Fields role = {{"RoleArn", environment.Get("ALIBABA_CLOUD_ROLE_ARN")},
                       {"OIDCProviderArn", environment.Get("ALIBABA_CLOUD_OIDC_PROVIDER_ARN")},
                       {"RoleSessionName", "hawser"}};
  if (path.empty() || role.Text("RoleArn").empty() || role.Text("OIDCProviderArn").empty()) {
    return absl::InvalidArgumentError(
        "RRSA needs all of ALIBABA_CLOUD_ROLE_ARN, ALIBABA_CLOUD_OIDC_PROVIDER_ARN and "
        "ALIBABA_CLOUD_OIDC_TOKEN_FILE");
  }
  return CredentialRecipe{
      "RRSA", [path, role](const sdk::CallContext& context, const Client& sts) -> Fetched {
        HAWSER_ASSIGN_OR_RETURN(const std::string token, cloud::ReadSecretFile(path));
        HAWSER_ASSIGN_OR_RETURN(const Fields reply,
                                sts.Read(context, Product::kSts, "AssumeRoleWithOIDC",
                                         role.With({{"OIDCToken", token}})));
        return FromReply(reply.Under("Credentials"));
      }};
}

}  // namespace

absl::StatusOr<CredentialRecipe> ChooseCredentials(const Config& config, const Flags& flags,
                                                   const cloud::Environment& environment,
                                                   std::shared_ptr<Metadata> metadata) {
  const std::string& path = flags.token_config;
  if (!path.empty() && !absl::IsNotFound(ReadFile(path).status())) {
    return CredentialRecipe{"the addon token " + path,
                            [path](const auto&, const auto&) { return ReadAddonToken(path); },
                            {path}};
  }
  if (!config.access_key_id.empty()) {
    if (!config.uid.empty()) {
      return absl::InvalidArgumentError(
          "uid beside an access key selects the program servicetoken, which takes the secret on "
          "its command line and is not supported; remove uid to use the key itself");
    }
    return Permanent("the config's access key", {config.access_key_id, config.access_key_secret});
  }
  const Credentials keys = {environment.Get("ACCESS_KEY_ID"), environment.Get("ACCESS_KEY_SECRET")};
  if (!keys.key_id.empty() && !keys.secret.empty()) return Permanent("ACCESS_KEY_ID", keys);
  if (!keys.key_id.empty() || !keys.secret.empty()) {
    return absl::InvalidArgumentError("set both ACCESS_KEY_ID and ACCESS_KEY_SECRET, or neither");
  }
  if (!environment.Get("ALIBABA_CLOUD_ROLE_ARN").empty() ||
      !environment.Get("ALIBABA_CLOUD_OIDC_TOKEN_FILE").empty()) {
    return Rrsa(environment);
  }
  return CredentialRecipe{"the instance's RAM role",
                          [metadata](const sdk::CallContext& context, const auto&) {
                            return ReadInstanceRole(context, *metadata);
                          }};
}

}  // namespace hawser::alibaba
