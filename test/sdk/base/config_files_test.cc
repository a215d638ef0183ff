// Files, their text and YAML.
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/files.h"
#include "hawser/base/yaml.h"
#include "test/support/status_matchers.h"

namespace hawser {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

class FilesTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder.data()), nullptr); }
  void TearDown() override { fs::remove_all(folder); }
  std::string folder = testing::TempDir() + "files-XXXXXX";
};

TEST_F(FilesTest, OnlyAnAbsentFileIsNotFound) {
  EXPECT_TRUE(absl::IsNotFound(ReadFile(folder + "/absent").status()));
  EXPECT_THAT(ReadFile(folder), FailsWith(folder + ": Is a directory"));
  EXPECT_FALSE(absl::IsNotFound(ReadFile(folder).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(ReadConfigFile(folder).status()));
}

TEST_F(FilesTest, RefusesMoreThanTheLimit) {
  ASSERT_THAT(WriteFileAtomically(folder + "/f", "12345"), IsOk());
  EXPECT_THAT(ReadFile(folder + "/f", 5), IsOkAndHolds("12345"));
  EXPECT_THAT(ReadFile(folder + "/f", 4), FailsWith("larger than 4 bytes"));
}

TEST_F(FilesTest, APipeWithNoWriterDoesNotHang) {
  ASSERT_EQ(mkfifo((folder + "/pipe").c_str(), 0600), 0);
  EXPECT_THAT(ReadFile(folder + "/pipe"), IsOkAndHolds(""));
}

TEST_F(FilesTest, AMountedConfigMapMeansItsOnlyFile) {
  fs::create_directory(folder + "/..2026");
  fs::create_symlink("..2026", folder + "/..data");
  fs::create_symlink("..data/cloud.conf", folder + "/cloud.conf");
  ASSERT_THAT(WriteFileAtomically(folder + "/..2026/cloud.conf", "a\r\n"), IsOk());
  EXPECT_THAT(ReadConfigFile(folder), IsOkAndHolds("a\n"));
  ASSERT_THAT(WriteFileAtomically(folder + "/other", ""), IsOk());
  EXPECT_THAT(ReadConfigFile(folder), FailsWith("2 files (cloud.conf, other)"));
}

TEST_F(FilesTest, AWriteKeepsTheModeAndLeavesNothingBehind) {
  const std::string path = folder + "/f";
  ASSERT_THAT(WriteFileAtomically(path, "old"), IsOk());
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0600});
  fs::permissions(path, fs::perms{0640});
  ASSERT_THAT(WriteFileAtomically(path, "new"), IsOk());
  EXPECT_EQ(fs::status(path).permissions(), fs::perms{0640});
  fs::create_directory(folder + "/d");
  EXPECT_THAT(WriteFileAtomically(folder + "/d", "x"), FailsWith("cannot write " + folder + "/d"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), fs::directory_iterator()), 2);
}

TEST(NormalizeTextTest, ReadsTextAsPeopleSaveIt) {
  for (const std::string& saved :
       {"x\r\ny\r"s, "\xEF\xBB\xBFx\ny\n"s, "\xFF\xFEx\0\r\0\n\0y\0\n\0"s,
        "\xFE\xFF\0x\0\n\0y\0\n"s, "x\0\n\0y\0\n\0"s}) {
    EXPECT_THAT(NormalizeText(saved), IsOkAndHolds("x\ny\n"));
  }
  EXPECT_THAT(NormalizeText("\xFF\xFE\xE9\0\x3D\xD8\0\xDE"s), IsOkAndHolds("é\U0001F600"));
  EXPECT_THAT(NormalizeText("\xFF\xFE\x3D\xD8"), FailsWith("UTF-16"));
  EXPECT_THAT(NormalizeText("ab\0c"s), FailsWith("NUL"));
}

TEST(YamlTest, FindsMembersLoosely) {
  const YamlNode root = ParseYaml("Name: ' 007 '\n\nflag:\n  On\nempty:\nlist: [a]\n").value();
  EXPECT_THAT(root.Find("name")->AsString(), IsOkAndHolds("007"));
  EXPECT_THAT(root.Find("flag")->AsBool(), IsOkAndHolds(true));
  EXPECT_EQ(root.Find("flag")->line, 3);
  EXPECT_EQ(root.Find("empty"), nullptr);
  EXPECT_THAT(root.Find("list")->AsString(), FailsWith("line 6: list: "));
  EXPECT_THAT(root.Find("name")->AsBool(), FailsWith("line 1: Name: expected true or false"));
}

TEST(YamlTest, ExpandsAliasesAndMerges) {
  const YamlNode root =
      ParseYaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: *b\n").value();
  EXPECT_EQ(root.Find("c")->Find("x")->text, "3");
  EXPECT_EQ(root.Find("c")->Find("y")->text, "1");
  EXPECT_EQ(root.Find("c")->items.size(), 3U);
  EXPECT_EQ(root.Find("d")->Find("z")->text, "2");
}

TEST(YamlTest, ReadsEmptyDocumentsJsonAndBlocks) {
  EXPECT_EQ(ParseYaml("").value().kind, YamlNode::Kind::kNull);
  EXPECT_EQ(ParseYaml("# nothing\n").value().kind, YamlNode::Kind::kNull);
  EXPECT_EQ(ParseYaml("---\n# header\n---\na: 1\n---\n").value().items.size(), 1U);
  EXPECT_EQ(ParseYaml("{\n\t\"a\":\"b\"\n}\n").value().Find("a")->text, "b");
  EXPECT_EQ(ParseYaml("a: |\n  x\n").value().Find("a")->text, "x\n");
  EXPECT_EQ(ParseYaml("a: x ").value().Find("a")->text, "x");
}

TEST(YamlTest, RefusesWhatIsBrokenOrHuge) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 10; ++i) {
    absl::StrAppendFormat(&laughs, "a%1$d: &a%1$d [*a%2$d, *a%2$d, *a%2$d, *a%2$d, *a%2$d]\n", i,
                          i - 1);
  }
  const struct {
    std::string text, want;
  } cases[] = {
      {"a: 1\nb: 2\na: 3\n", "line 3: the key \"a\" is given twice"},
      {"a: 1\n---\nb: 2\n", "line 3: there is a second document"},
      {"a: \"open\nb: 2\n", "line 2: "},
      {"a:\n\tb: 1\n\tc: 2\n", "indented with a tab"},
      {"a:\u00a0x\nb: 1\n", "line 1 has a no-break space"},
      {"z: 0\na:\u00a0x\nb: 1\n", "line 2 has a no-break space"},
      {"a: [1\n", "line 1: "},
      {",", "line 1: "},
      {"a: &a [*a]", "its own parent"},
      {"a: *none", "line 1: "},
      {"<<: 1", "needs a map"},
      {"[a]: 1", "a key must be plain text"},
      {std::string(65, '[') + std::string(65, ']'), "64 levels"},
      {std::string(1 << 22, '['), "64 levels"},
      {laughs, "more than a million"},
  };
  for (const auto& c : cases) EXPECT_THAT(ParseYaml(c.text), FailsWith(c.want)) << c.want;
  EXPECT_THAT(ParseYaml(std::string(64, '[') + std::string(64, ']')), IsOk());
}

}  // namespace
}  // namespace hawser
