#include "hawser/cloud/annotations.h"

#include <map>
#include <string>

#include "gtest/gtest.h"

#include "test/support/status_matchers.h"

namespace hawser::cloud {
namespace {

const AnnotationTable& SampleAnnotations() {
  static const auto* const kTable = new AnnotationTable(
      "cloud.example/my-load-balancer-", {{"internal", AnnotationType::Bool(), "false", "Private."},
                                          {"timeout", AnnotationType::Integer(2, 60)},
                                          {"mode", AnnotationType::OneOf({"TCP", "HTTP"})},
                                          {"tags", AnnotationType::Other("pairs")},
                                          {"other.example/id", AnnotationType::Other("text")}});
  return *kTable;
}

pb::Service Annotated(const std::map<std::string, std::string>& values) {
  pb::Service service;
  for (const auto& [name, value] : values) {
    (*service.mutable_annotations())[SampleAnnotations().Key(name)] = value;
  }
  return service;
}

TEST(AnnotationReaderTest, ReadsEachType) {
  const pb::Service service = Annotated({{"internal", " True\n"},
                                         {"timeout", " 010"},
                                         {"mode", "http"},
                                         {"tags", "a=1, b=x=y,,c , a=2"},
                                         {"other.example/id", " as is"}});
  AnnotationReader reader(SampleAnnotations(), service);
  EXPECT_EQ(reader.Bool("internal"), true);
  EXPECT_EQ(reader.Integer("timeout"), 10);
  EXPECT_EQ(reader.Choice("mode"), "HTTP");
  EXPECT_EQ(reader.Pairs("tags"),
            (std::map<std::string, std::string>{{"a", "2"}, {"b", "x=y"}, {"c", ""}}));
  EXPECT_EQ(reader.Text("other.example/id"), " as is");
  reader.CheckNames();
  EXPECT_THAT(reader.status(), IsOk());
  EXPECT_TRUE(reader.warnings().empty());
}

TEST(AnnotationReaderTest, NamesEveryMistakeAndTheValuesAllowed) {
  const pb::Service service =
      Annotated({{"internal", "y\nes"}, {"timeout", "61"}, {"mode", "udp"}});
  AnnotationReader reader(SampleAnnotations(), service);
  EXPECT_EQ(reader.Bool("internal"), std::nullopt);
  EXPECT_EQ(reader.Integer("timeout"), std::nullopt);
  EXPECT_EQ(reader.Choice("mode"), std::nullopt);
  EXPECT_EQ(reader.status(),
            absl::InvalidArgumentError(
                "annotation cloud.example/my-load-balancer-internal: \"y\\nes\" must be true or "
                "false; annotation cloud.example/my-load-balancer-timeout: \"61\" must be an "
                "integer, 2 to 60; annotation cloud.example/my-load-balancer-mode: \"udp\" must be "
                "one of: TCP, HTTP"));
}

TEST(AnnotationReaderTest, SuggestsOnlyForNearMisses) {
  const std::pair<const char*, const char*> cases[] = {
      {"interal", "did you mean cloud.example/my-load-balancer-internal?"},
      {"MODE", "did you mean cloud.example/my-load-balancer-mode?"},
      {"elsewhere.example/my-load-balancer-tags", "mean cloud.example/my-load-balancer-tags?"},
      {"cloud.example/my-loadbalancer-timeout", "mean cloud.example/my-load-balancer-timeout?"},
      {"zone", "is unknown and has no effect"},
      {"prometheus.io/id", nullptr},
  };
  for (const auto& [name, ending] : cases) {
    SCOPED_TRACE(name);
    const pb::Service service = Annotated({{name, "1"}});
    AnnotationReader reader(SampleAnnotations(), service);
    reader.CheckNames();
    sdk::CallContext context;
    const pb::Result result = context.ToResult(reader.Report(context));
    EXPECT_EQ(result.outcome(), pb::OUTCOME_DONE);
    ASSERT_EQ(result.events_size(), ending == nullptr ? 0 : 1);
    if (ending != nullptr) {
      EXPECT_THAT(result.events(0).message(), testing::EndsWith(ending));
    }
  }
}

TEST(AnnotationReaderTest, SaysWhatHasNoEffectUnlessItIsEmpty) {
  const pb::Service service = Annotated({{"mode", "tcp"}, {"tags", ""}});
  AnnotationReader reader(SampleAnnotations(), service);
  for (const char* name : {"mode", "tags", "timeout"}) reader.Ignore(name, "use a class");
  ASSERT_EQ(reader.warnings().size(), 1);
  EXPECT_THAT(reader.warnings()[0].message(), testing::EndsWith("mode has no effect: use a class"));
}

TEST(AnnotationTableTest, DeclaresAndDocumentsItsRows) {
  pb::DescribeResponse response;
  SampleAnnotations().Describe(response);
  ASSERT_EQ(response.annotations_size(), 5);
  EXPECT_EQ(response.annotations(1).name(), "cloud.example/my-load-balancer-timeout");
  EXPECT_EQ(response.annotations(1).type(), "integer, 2 to 60");
  EXPECT_THAT(SampleAnnotations().Markdown(),
              testing::HasSubstr("\n| `internal` | bool | false | Private. |\n"));
}

}  // namespace
}  // namespace hawser::cloud
