// Addresses and durations.
#include <map>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/duration.h"
#include "hawser/base/ip.h"
#include "test/support/status_matchers.h"

namespace hawser {
namespace {

IpAddress Ip(absl::string_view text) { return IpAddress::Parse(text).value(); }
Cidr Range(absl::string_view text) { return Cidr::Parse(text).value(); }

TEST(IpTest, ReadsAsKubernetesDoes) {
  for (const auto& [text, want] :
       std::map<std::string, std::string>{{"010.001.0.255", "10.1.0.255"},
                                          {"::ffff:01.2.3.4", "1.2.3.4"},
                                          {"::FFFF:102:304", "1.2.3.4"},
                                          {"2001:DB8:0:0:1:0:0:1", "2001:db8::1:0:0:1"},
                                          {"::1.2.3.4", "::102:304"}}) {
    EXPECT_EQ(Ip(text).ToString(), want);
  }
  for (const char* text : {"", "1.2.3", "1.2.3.4.5", "1.2.3.256", " 1.2.3.4", "1.2.3.+4", "1..3.4",
                           "fe80::1%eth0", "[::1]", ":::", "1.2.3.4:80"}) {
    EXPECT_THAT(IpAddress::Parse(text), FailsWith(absl::StrCat("\"", text, "\"")));
  }
  EXPECT_FALSE(IpAddress::Parse(std::string("::1\0x", 5)).ok());
}

TEST(IpTest, KnowsSpecialAddressesAndCounts) {
  EXPECT_TRUE(Ip("::").is_unspecified());
  EXPECT_NE(Ip("::"), Ip("0.0.0.0"));
  EXPECT_TRUE(Ip("127.9.0.1").is_loopback());
  EXPECT_FALSE(Ip("7f00::1").is_loopback());
  EXPECT_EQ(Ip("10.0.255.255").Next(), Ip("10.1.0.0"));
  EXPECT_EQ(Ip("255.255.255.255").Next(), Ip("0.0.0.0"));
}

TEST(CidrTest, ClearsHostBits) {
  EXPECT_EQ(Range("10.1.255.3/17").ToString(), "10.1.128.0/17");
  EXPECT_EQ(Range("10.1.128.0/17").last(), Ip("10.1.255.255"));
  EXPECT_EQ(Range("::ffff:1.2.3.4/120"), Range("1.2.3.0/24"));
  EXPECT_EQ(Range("fd00::1/0").ToString(), "::/0");
  for (const char* text : {"10.0.0.0", "10.0.0.0/", "10.0.0.0/33", "::/129", "10.0.0.0/-1", "/8"}) {
    EXPECT_THAT(Cidr::Parse(text), FailsWith("is not a CIDR")) << text;
  }
}

TEST(CidrTest, ComparesWholeRangesOfOneFamily) {
  EXPECT_TRUE(Range("10.0.0.0/16").Contains(Range("10.0.255.0/24")));
  EXPECT_FALSE(Range("10.0.0.0/16").Contains(Range("10.0.0.0/8")));
  EXPECT_TRUE(Range("10.0.0.0/16").Overlaps(Range("10.0.0.0/8")));
  EXPECT_FALSE(Range("10.0.0.0/16").Overlaps(Range("10.1.0.0/16")));
  EXPECT_FALSE(Range("::/0").Overlaps(Range("0.0.0.0/0")));
}

TEST(DurationTest, ReadsAsGoDoes) {
  for (const auto& [text, want] : std::map<std::string, absl::Duration>{
           {"0", absl::ZeroDuration()},
           {"-0", absl::ZeroDuration()},
           {"+1m30s", absl::Seconds(90)},
           {"1.5h", absl::Minutes(90)},
           {"-.5s", absl::Milliseconds(-500)},
           {"1.s", absl::Seconds(1)},
           {"1µs2us3ns", absl::Nanoseconds(3003)},
           {"0.3333333333333333333333333s", absl::Nanoseconds(333333333)},
           {"9223372036854775807ns", absl::Nanoseconds(INT64_MAX)}}) {
    EXPECT_THAT(ParseGoDuration(text), IsOkAndHolds(want)) << text;
  }
  for (const char* text : {"", "5", "s", ".s", "1d", "1S", " 1s", "1s ", "inf", "1m-1s", "1e3s",
                           "9223372036854775808ns", "99999999999999999999999999999999999999999h"}) {
    EXPECT_THAT(ParseGoDuration(text), FailsWith(absl::StrCat("\"", text, "\"")));
  }
}

}  // namespace
}  // namespace hawser
