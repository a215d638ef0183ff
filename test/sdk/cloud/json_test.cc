#include "hawser/cloud/json.h"

#include <openssl/evp.h>
#include <openssl/pem.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

#include "hawser/base/secrets.h"
#include "hawser/cloud/crypto.h"
#include "hawser/cloud/json_client.h"
#include "hawser/cloud/oauth.h"
#include "test/support/cloud/fake_transport.h"
#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

TEST(JsonTest, RefusesWhatIsMalformedDeepOrHugeWithoutQuotingIt) {
  EXPECT_EQ(ParseJson(R"({"password": hunter2})").status().message(), "malformed JSON at byte 14");
  EXPECT_THAT(ParseJson("1e999"), FailsWith("out of range"));
  EXPECT_THAT(ParseJson(std::string(64, '[') + std::string(64, ']')), IsOk());
  EXPECT_THAT(ParseJson(std::string(65, '[')), FailsWith("nested"));
  EXPECT_THAT(ParseJson(std::string(kMaxJsonValues + 1, ',')), FailsWith("values"));
  EXPECT_THAT(ParseJson("\"\\\"" + std::string(100, '[') + "\""), IsOk());
  EXPECT_EQ(DumpJson("\xff"), "\"\xef\xbf\xbd\"");
}

TEST(JsonTest, AValueOfAnotherTypeReadsAsEmpty) {
  const Json json = *ParseJson(R"({"id": "42", "big": 18446744073709551615, "none": null,
      "list": ["a", 1, "b"], "tags": {"k": "v"}, "at": "1970-01-01T00:00:01.5Z", "on": "True"})");
  const JsonView view(json);
  EXPECT_EQ(view["id"].Integer(), 42);
  EXPECT_EQ(view["big"].Integer(), std::nullopt);
  EXPECT_EQ(view["big"].Text(), "");
  EXPECT_EQ(view["on"].Bool(), true);
  EXPECT_EQ(view["at"].Time(), absl::FromUnixMillis(1500));
  EXPECT_FALSE(view["none"].exists());
  EXPECT_FALSE(view["list"]["a"]["b"].exists());
  EXPECT_THAT(view["list"].Texts(), testing::ElementsAre("a", "b"));
  EXPECT_EQ(view["tags"].TextMap().at("k"), "v");
  EXPECT_TRUE(view["tags"].Items().empty());
  EXPECT_THAT(view.RequiredItems("tags"), FailsWith("no list tags"));
  EXPECT_THAT(view.RequiredText("none"), FailsWith("no none"));
}

struct RestRig {
  explicit RestRig(std::vector<FakeTransport::Reply> replies)
      : transport(std::make_shared<FakeTransport>(std::move(replies))) {}

  const sdk::CallContext context;
  int issued = 0;
  std::shared_ptr<FakeTransport> transport;
  std::shared_ptr<ApiClient> api = std::make_shared<ApiClient>(
      transport, ApiClientOptions{.provider = "test", .max_attempts = 2, .retry = {}});
  JsonClient client{api,
                    {.base_url = "https://api.test/v1/",
                     .tokens = std::make_shared<TokenCache>([this](const sdk::CallContext&) {
                       return Expiring<std::string>{std::to_string(++issued)};
                     })}};
};

TEST(JsonClientTest, SendsJsonAndRenewsARefusedToken) {
  RestRig rig({http::Response{401}, http::Response{201, {}, R"({"id": "a"})"}});
  const auto reply =
      rig.client.Send(rig.context, {.method = "POST", .url = "/things", .body = {{"n", 1}}});
  ASSERT_THAT(reply, IsOk());
  EXPECT_EQ(JsonView(reply->body)["id"].Text(), "a");
  const http::Request last = rig.transport->requests().back();
  EXPECT_EQ(last.url, "https://api.test/v1/things");
  EXPECT_EQ(last.body, R"({"n":1})");
  EXPECT_EQ(http::FindHeader(last.headers, "authorization"), "Bearer 2");
  EXPECT_THAT(rig.client.Send(sdk::CallContext({.dry_run = true}), {.method = "DELETE"}),
              FailsWith("dry run"));
}

TEST(JsonClientTest, TheTokenStaysAtItsOrigin) {
  RestRig rig({http::Response{200, {}, "{}"}});
  for (const char* link : {"https://other.test/v1", "http://api.test/v1", "https://api.test:8443/",
                           "https://api.test@other.test/"}) {
    EXPECT_THAT(rig.client.Send(rig.context, {.url = link}), FailsWith("leads away")) << link;
  }
  EXPECT_TRUE(rig.transport->requests().empty());
  EXPECT_THAT(rig.client.Send(rig.context, {.url = "https://API.test:443/next?page=2"}), IsOk());
}

TEST(JsonClientTest, AnEmptyOrForeignAnswerToAReadIsAnError) {
  for (const char* body : {"", "<html>"}) {
    RestRig rig({http::Response{200, {}, body}});
    EXPECT_THAT(rig.client.Send(rig.context, {}), FailsWith("unreadable reply"));
  }
  RestRig rig({http::Response{204}});
  EXPECT_THAT(rig.client.Send(rig.context, {.method = "DELETE"}), IsOk());
}

TEST(OAuthTest, ReadsATokenOrTheRefusal) {
  RestRig rig({http::Response{200, {}, R"({"access_token": "fresh-token", "expires_in": "3600"})"},
               http::Response{400, {}, R"({"error": "invalid_grant"})"},
               http::Response{200, {}, R"({"access_token": "no-lifetime"})"}});
  const auto ask = [&] {
    return RequestAccessToken(*rig.api, rig.context, "oauth:Token",
                              FormRequest("https://login.test/", {{"secret", "a&b"}}));
  };
  const auto token = ask();
  ASSERT_THAT(token, IsOk());
  EXPECT_GT(token->expires, absl::Now() + absl::Minutes(30));
  EXPECT_EQ(Redact(token->value), "[redacted]");
  EXPECT_EQ(rig.transport->requests().front().body, "secret=a%26b");
  EXPECT_EQ(ask().status(), absl::UnauthenticatedError("oauth:Token: HTTP 400: \"invalid_grant\""));
  EXPECT_THAT(ask(), FailsWith("expires_in"));
}

TEST(OAuthTest, SignsAJwtThatTheKeyVerifies) {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", size_t{1024}), EVP_PKEY_free);
  const std::unique_ptr<BIO, decltype(&BIO_free)> out(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  std::string pem(4096, '\0');
  pem.resize(BIO_read(out.get(), pem.data(), static_cast<int>(pem.size())));

  const absl::StatusOr<std::string> jwt = SignJwt({{"kid", "k"}}, {{"iss", "me"}}, pem);
  ASSERT_THAT(jwt, IsOk());
  std::vector<std::string> parts;
  for (const absl::string_view part : absl::StrSplit(*jwt, '.')) {
    ASSERT_TRUE(absl::WebSafeBase64Unescape(part, &parts.emplace_back()));
  }
  ASSERT_EQ(parts.size(), 3);
  EXPECT_EQ(parts[0], R"({"alg":"RS256","kid":"k","typ":"JWT"})");
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> check(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  EVP_DigestVerifyInit(check.get(), nullptr, EVP_sha256(), nullptr, key.get());
  EXPECT_EQ(EVP_DigestVerify(check.get(), reinterpret_cast<const unsigned char*>(parts[2].data()),
                             parts[2].size(), reinterpret_cast<const unsigned char*>(jwt->data()),
                             jwt->rfind('.')),
            1);
  EXPECT_THAT(SignJwt({}, {}, "not a key"), FailsWith("RSA private key"));
}

// From FIPS 180, RFC 1321, RFC 2202 and RFC 4231.
TEST(CryptoTest, MatchesThePublishedVectors) {
  EXPECT_EQ(Hex(Sha256("")), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(Hex(Sha1("abc")), "a9993e364706816aba3e25717850c26c9cd0d89d");
  EXPECT_EQ(Hex(Md5("abc")), "900150983cd24fb0d6963f7d28e17f72");
  EXPECT_EQ(Hex(HmacSha1("Jefe", "what do ya want for nothing?")),
            "effcdf6ae5eb2fa2d27416d5f184df9c259a7c79");
  EXPECT_EQ(Hex(HmacSha256("Jefe", "what do ya want for nothing?")),
            "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
  EXPECT_THAT(RandomUuid(), testing::MatchesRegex(".{8}-.{4}-4.{3}-[89ab].{3}-.{12}"));
  EXPECT_NE(RandomUuid(), RandomUuid());
}

}  // namespace
}  // namespace hawser::cloud
