#include <string>

#include "gtest/gtest.h"

#include "plugins/openstack/api/keystone.h"
#include "plugins/openstack/api/names.h"
#include "plugins/openstack/config/keys.h"
#include "plugins/openstack/config/subnet_pattern.h"
#include "plugins/openstack/load_balancers/annotations.h"
#include "test/support/cloud/docs.h"

namespace hawser::openstack {
namespace {

TEST(ManualTest, HasTheTables) {
  const std::string page = "docs/providers/openstack.md";
  for (const cloud::ConfigSectionKeys& section : ConfigKeys().sections()) {
    // Its keys are among those of [LoadBalancer].
    if (section.repeated) continue;
    EXPECT_TRUE(DocsHold(page, section.name, ConfigKeys().Markdown(section.name)));
  }
  EXPECT_TRUE(DocsHold(page, "annotations", lb::Annotations().Markdown()));
}

TEST(SubnetPatternTest, MatchesWholeNamesAndTags) {
  const struct {
    const char* name;
    const char* tags;
    bool matches;
  } cases[] = {
      {"", "", true},       {"dmz.?", "", true},  {"dmz", "", false},   {"d.z*", "", false},
      {"~d.z.*", "", true}, {"~d.z", "", false},  {"!dmz*", "", false}, {"!~x", "", true},
      {"", "a, x", true},   {"", "&a,x", false},  {"", "&a,b", true},   {"", "!a,x", false},
      {"", "!&a,x", true},  {"", "!&a,b", false}, {"dmz*", "x", false},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(SubnetPattern::Parse(each.name, each.tags)->Matches("dmz.1", {"a", "b"}),
              each.matches)
        << each.name << " " << each.tags;
  }
}

TEST(NamesTest, AZoneBecomesAValidLabel) {
  EXPECT_EQ(ZoneLabel("_Zürich: 1."), "Z-rich-1");
  EXPECT_EQ(ZoneLabel(std::string(62, 'a') + " b"), std::string(62, 'a'));
}

TEST(KeystoneTest, OnlyALastSegmentIsAVersion) {
  EXPECT_EQ(WithoutVersion("https://cloud:9876/lb/v2.0/"), "https://cloud:9876/lb");
  EXPECT_EQ(WithoutVersion("https://cloud/v2/lb"), "https://cloud/v2/lb");
  EXPECT_EQ(WithoutVersion("https://v2"), "https://v2");
}

}  // namespace
}  // namespace hawser::openstack
