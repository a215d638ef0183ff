#include <string>

#include "gtest/gtest.h"

#include "hawser/base/secrets.h"
#include "hawser/cloud/config_file.h"
#include "hawser/cloud/config_table.h"
#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

using ::testing::ElementsAre;

TEST(IniTest, ReadsValuesAsGcfgDoes) {
  const std::pair<const char*, const char*> cases[] = {
      {"k=a b ", "a b"},
      {"k = http://h/#part", "http://h/"},
      {"k = \"a;#b\" ; why", "a;#b"},
      {"k = a\" b \"", "a b "},
      {"k = 'a'", "'a'"},
      {R"(k = "\\ \" \n \t")", "\\ \" \n \t"},
      {R"(k = a\"b)", "a\"b"},
      {"k = a\\\r\nb", "ab"},
      {"k = a=b", "a=b"},
      {"k =", ""},
  };
  for (const auto& [line, value] : cases) {
    SCOPED_TRACE(line);
    const ConfigFile file = ParseIni(std::string("\xef\xbb\xbf[ s  \"n\" ] # c\r\n") + line);
    EXPECT_TRUE(file.mistakes.empty());
    ASSERT_EQ(file.entries.size(), 2);
    EXPECT_EQ(file.entries[1].subsection, "n");
    EXPECT_EQ(file.entries[1].value, value);
  }
}

TEST(IniTest, ReportsEveryBrokenLineAndQuotesNoValue) {
  const ConfigFile file = ParseIni(R"(early = hunter2
[s]
a_b = hunter2
k = "hunter2
k = hunter2\x
k = "hunter2\x"
k: hunter2
good = 1
[a.b]
lost = 1
[s ""]
[s
)");
  std::vector<int> lines;
  for (const ConfigMistake& mistake : file.mistakes) {
    lines.push_back(mistake.line);
    EXPECT_THAT(mistake.message, testing::Not(testing::HasSubstr("hunter2")));
  }
  EXPECT_THAT(lines, ElementsAre(1, 3, 4, 5, 6, 7, 9, 11, 12));
  EXPECT_EQ(file.entries.back().key, "good");
}

TEST(IniTest, StopsAtItsLimits) {
  std::string keys = "[s]\n";
  std::string junk;
  for (size_t i = 0; i < kMaxConfigEntries; ++i) {
    keys += "k=1\n";
    junk += "?\n";
  }
  EXPECT_EQ(ParseIni(keys).mistakes.size(), 1);
  EXPECT_EQ(ParseIni(junk).mistakes.size(), kMaxConfigMistakes);
  EXPECT_EQ(ParseIni("[" + std::string(kMaxConfigNameBytes + 1, 's') + "]").mistakes.size(), 1);
}

const ConfigTable& SampleKeys() {
  using enum ConfigType;
  static const ConfigTable* const kTable = new ConfigTable({
      {"", false, {{"cloud", kText}, {"zones", kList}, {"qps", kNumber}}},
      {"Global",
       false,
       {{"Name", kText, "`a|b`", "Who."},
        {"Password", kSecret},
        {"On", kBool},
        {"Port", kInteger},
        {"Wait", kDuration},
        {"Zone", kList}}},
      {"Class", true, {{"Id", kText}}},
      {"tags", false, {{"*", kText}}},
  });
  return *kTable;
}

TEST(ConfigReaderTest, ReadsEachType) {
  ConfigReader reader(SampleKeys(), ParseIni(R"([GLOBAL]
name = first
NAME = "a#b"
password = " pass word "
on
port = 0x10
wait = 1m30s
zone = dropped
zone
zone = a,b
zone = c
[class "z"]
id = 1
[class "A"]
)"));
  const ConfigSection global = reader.Section("Global");
  EXPECT_EQ(global.Text("Name"), "a#b");
  EXPECT_EQ(global.Text("Password"), " pass word ");
  EXPECT_EQ(global.Bool("On"), true);
  EXPECT_EQ(global.Integer("Port", 1, 99), 16);
  EXPECT_EQ(global.Duration("Wait"), absl::Seconds(90));
  EXPECT_THAT(global.List("Zone"), ElementsAre("a,b", "c"));
  ASSERT_EQ(reader.Subsections("Class").size(), 2);
  EXPECT_EQ(reader.Subsections("Class")[1].subsection(), "A");
  EXPECT_THAT(reader.status(), IsOk());
  EXPECT_EQ(Redact(" pass word "), "[redacted]");
  EXPECT_EQ(reader.EffectiveText(),
            "[Global]\nName = \"a#b\"\nPassword = [redacted]\nOn = true\nPort = 0x10\n"
            "Wait = 1m30s\nZone = a,b\nZone = c\n[Class \"z\"]\nId = 1\n");
}

TEST(ConfigReaderTest, ReportsAllMistakesInTheOrderOfTheirLines) {
  ConfigReader reader(SampleKeys(),
                      ParseIni("[Global]\nPort = 100\n?\nOn = maybe\nName\nPassword = pin\n"));
  const ConfigSection global = reader.Section("Global");
  EXPECT_EQ(global.Bool("On"), std::nullopt);
  EXPECT_EQ(global.Integer("Port", 1, 99), std::nullopt);
  global.Reject("Password", "is too short");
  global.Reject("Wait", "is required");
  EXPECT_EQ(reader.status().message(),
            "line 1: Wait is required; line 2: Port: \"100\" must be an integer, 1 to 99; "
            "line 3: the name of a key must start with a letter; "
            "line 4: On: \"maybe\" must be true or false; line 5: Name needs a value; "
            "line 6: Password: the value is too short");
}

TEST(ConfigReaderTest, DropsNoBreakSpacesAroundAValue) {
  ConfigReader reader(SampleKeys(), ParseIni("[Global]\nName =\xc2\xa0 x\xc2\xa0"));
  EXPECT_EQ(reader.Section("Global").Text("Name"), "x");
}

TEST(ConfigReaderTest, WarnsOfWhatItDoesNotKnow) {
  const ConfigReader reader(
      SampleKeys(), ParseIni("[Globl]\na = 1\n[Global \"x\"]\n[Global]\nPasword = p\nhunter2\n"));
  EXPECT_THAT(reader.status(), IsOk());
  EXPECT_THAT(reader.warnings(),
              ElementsAre("line 1: unknown section Globl is ignored; did you mean Global?",
                          "line 3: section Global is ignored: it takes no name",
                          "line 5: unknown key \"Pasword\" is ignored; did you mean Password?",
                          "line 6: an unknown key is ignored"));
}

TEST(ConfigReaderTest, ReadsJsonAndYamlAlike) {
  for (const char* text :
       {R"({"Cloud": "x", "qps": 1.5, "zones": ["a", "b"], "global": {"on": false, "name": null},
            "class": [{"id": "p"}, {"id": "q"}], "tags": {"Team": "t"}})",
        "\xef\xbb\xbf"
        "cloud: x\r\nqps: 1.5\r\nzones: [a, b]\r\nglobal:\r\n  on: no\r\nclass:\r\n- id: p\r\n"
        "- id: q\r\ntags:\r\n  Team: t\r\n"}) {
    ConfigReader reader(SampleKeys(), ParseYamlConfig(text));
    EXPECT_EQ(reader.Section("").Number("qps", 0, 10), 1.5);
    EXPECT_THAT(reader.status(), IsOk());
    EXPECT_THAT(reader.warnings(), ElementsAre());
    EXPECT_EQ(reader.EffectiveText(),
              "cloud = x\nzones = a\nzones = b\nqps = 1.5\n[Global]\nOn = false\n"
              "[Class \"1\"]\nId = p\n[Class \"2\"]\nId = q\n[tags]\nTeam = t\n");
  }
  EXPECT_THAT(ConfigReader(SampleKeys(), ParseYamlConfig("\ncloud: [a]")).status(),
              FailsWith("line 2: cloud takes one value"));
  EXPECT_THAT(ConfigReader(SampleKeys(), ParseYamlConfig("[a]")).status(), FailsWith("a map"));
}

TEST(ConfigTableTest, DocumentsASection) {
  EXPECT_THAT(SampleKeys().Markdown("Global"),
              testing::StartsWith("| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
                                  "| `Name` | text | `a\\|b` | Who. |\n"
                                  "| `Password` | secret | | |\n"));
}

}  // namespace
}  // namespace hawser::cloud
