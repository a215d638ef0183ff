#include "hawser/http/url.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/http/proxy.h"
#include "test/support/scoped.h"
#include "test/support/status_matchers.h"

namespace hawser::http {
namespace {

TEST(UrlTest, EscapesEverythingThatHasAMeaning) {
  EXPECT_EQ(Escape("aZ09-._~"), "aZ09-._~");
  EXPECT_EQ(Escape(std::string("a b/?&=+%#\r\n\0\xC3\xA9", 15)),
            "a%20b%2F%3F%26%3D%2B%25%23%0D%0A%00%C3%A9");
  EXPECT_EQ(EscapeSegment(".."), "%2E%2E");
  EXPECT_EQ(EscapeSegment("a.b"), "a.b");
  EXPECT_EQ(EncodeQuery({{"b", "1&c=2"}, {"a b", ""}}), "b=1%26c%3D2&a%20b=");
}

TEST(UrlTest, ReadsEachPart) {
  const Url url = Url::Parse("HTTPS://u:p@[FD00::1]:6443/a/b?x=1?y").value();
  EXPECT_EQ(url.userinfo, "u:p");
  EXPECT_EQ(url.host, "fd00::1");
  EXPECT_EQ(url.port, 6443);
  EXPECT_EQ(url.path, "/a/b");
  EXPECT_EQ(url.query, "x=1?y");
  EXPECT_EQ(url.ToString(), "https://u:p@[fd00::1]:6443/a/b?x=1?y");
  EXPECT_EQ(Url::Parse("https://a")->effective_port(), 443);
}

TEST(UrlTest, RefusesWhatIsMalformed) {
  for (const char* text :
       {"", "a.test", "://a", "https://", "https://a:0", "https://a:65536", "https://a:+1",
        "https://a:", "https://[::1", "https://[a]", "https://[::1]x", "https://a/b c",
        "https://a/\r\n", "https://a/#f", "https://a\\b/"}) {
    EXPECT_FALSE(Url::Parse(text).ok()) << text;
  }
}

TEST(ProxyTest, ReadsNoProxyAsGoDoes) {
  const struct {
    const char* url;
    const char* no_proxy;
    bool bypasses;
  } cases[] = {
      {"https://a.test", "", false},
      {"https://a.test", "*", true},
      {"https://localhost", "", true},
      {"https://127.0.0.9", "", true},
      {"https://[::1]", "", true},
      {"https://a.test", "x, A.Test ,y", true},
      {"https://b.a.test", "a.test", true},
      {"https://ba.test", "a.test", false},
      {"https://a.test", ".a.test", false},
      {"https://b.a.test", ".a.test", true},
      {"https://b.a.test", "*.a.test", true},
      {"https://a.test", "a.test:443", true},
      {"https://a.test", "a.test:80", false},
      {"https://192.0.2.7", "192.0.2.0/24", true},
      {"https://192.0.2.200", "192.0.2.0/25", false},
      {"https://192.0.2.7", "2.7", false},
      {"https://192.0.2.7:6443", "192.0.2.7:6443", true},
      {"https://[2001:db8::1]", "2001:db8::/32", true},
      {"https://[2001:db8::1]", "2001:db8:0::1", true},
      {"https://[2001:db8::1]", "[2001:db8::1]:443", true},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(BypassesProxy(*Url::Parse(c.url), c.no_proxy), c.bypasses)
        << c.url << " with " << c.no_proxy;
  }
}

TEST(ProxyTest, ChoosesByModeAndScheme) {
  const ScopedVariable upper("HTTPS_PROXY", "secure.test:3128");
  const ScopedVariable lower("https_proxy", "ignored.test");
  const ScopedVariable no_upper("HTTP_PROXY", nullptr);
  const ScopedVariable plain("http_proxy", "socks5://plain.test");
  const ScopedVariable exempt("NO_PROXY", "exempt.test");
  const auto chosen = [](const ProxyOptions& options, const char* url) {
    const std::optional<Url> proxy = ProxyRules::Create(options)->For(*Url::Parse(url));
    return proxy ? proxy->ToString() : "direct";
  };
  EXPECT_EQ(chosen({}, "https://a.test"), "http://secure.test:3128");
  EXPECT_EQ(chosen({}, "http://a.test"), "socks5h://plain.test:1080");
  EXPECT_EQ(chosen({}, "https://exempt.test"), "direct");
  EXPECT_EQ(chosen({.mode = ProxyOptions::Mode::kNone}, "https://a.test"), "direct");
  EXPECT_EQ(chosen({ProxyOptions::Mode::kExplicit, "p.test"}, "https://exempt.test"),
            "http://p.test:80");
}

TEST(ProxyTest, NamesABadVariableWithoutItsPassword) {
  const ScopedVariable variable("HTTPS_PROXY", "ftp://user:hunter2@p.test");
  EXPECT_THAT(ProxyRules::Create({}), FailsWith("HTTPS_PROXY: a proxy's scheme"));
  EXPECT_THAT(ProxyRules::Create({}), testing::Not(FailsWith("hunter2")));
}

}  // namespace
}  // namespace hawser::http
