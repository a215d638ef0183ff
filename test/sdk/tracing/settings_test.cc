#include "hawser/tracing/settings.h"

#include <map>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include "hawser/base/secrets.h"
#include "test/support/status_matchers.h"

namespace hawser::tracing {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using Variables = std::map<std::string, std::string>;

absl::StatusOr<std::optional<Settings>> ReadFrom(Variables variables) {
  return ReadSettings("hawser", [&](const std::string& name) { return variables[name]; });
}

Settings SettingsOn(Variables variables) {
  variables.emplace("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1");
  return ReadFrom(variables).value().value();
}

TEST(TracingSettingsTest, IsOffUnlessAskedFor) {
  const Variables::value_type endpoint = {"OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:1"};
  for (const Variables& variables : {Variables{},
                                     {{"OTEL_SERVICE_NAME", "x"}},
                                     {endpoint, {"OTEL_SDK_DISABLED", "TRUE"}},
                                     {endpoint, {"OTEL_TRACES_EXPORTER", "none"}}}) {
    EXPECT_FALSE(ReadFrom(variables).value().has_value());
  }
}

TEST(TracingSettingsTest, OnlyTheGeneralEndpointGetsAPath) {
  EXPECT_EQ(SettingsOn({{"OTEL_EXPORTER_OTLP_ENDPOINT", " https://c.test/a/ "}}).url,
            "https://c.test/a/v1/traces");
  EXPECT_EQ(SettingsOn({{"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://c.test/a"}}).url,
            "http://c.test/a");
}

TEST(TracingSettingsTest, RefusesWhatItCannotSend) {
  EXPECT_THAT(ReadFrom({{"OTEL_TRACES_EXPORTER", "zipkin"}}), FailsWith("OTEL_TRACES_EXPORTER"));
  EXPECT_THAT(ReadFrom({{"OTEL_TRACES_EXPORTER", "otlp"}, {"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"}}),
              FailsWith("OTEL_EXPORTER_OTLP_PROTOCOL is \"grpc\""));
  EXPECT_THAT(ReadFrom({{"OTEL_EXPORTER_OTLP_ENDPOINT", "c.test:4318"}}),
              FailsWith("OTEL_EXPORTER_OTLP_ENDPOINT"));
}

TEST(TracingSettingsTest, ReadsHeadersAndTheResource) {
  const Settings settings =
      SettingsOn({{"OTEL_EXPORTER_OTLP_HEADERS", "Authorization=Basic%20c2VjcmV0==, Org = default"},
                  {"OTEL_RESOURCE_ATTRIBUTES", "service.name=lost,k8s.cluster.name=a%2Cb"},
                  {"OTEL_SERVICE_NAME", "ccm"}});
  EXPECT_THAT(settings.headers,
              ElementsAre(Pair("Authorization", "Basic c2VjcmV0=="), Pair("Org", "default")));
  EXPECT_EQ(Redact("Basic c2VjcmV0== default"), "[redacted] default");
  EXPECT_THAT(settings.resource, Contains(Pair("service.name", "ccm")));
  EXPECT_THAT(settings.resource, Contains(Pair("k8s.cluster.name", "a,b")));
}

TEST(TracingSettingsTest, ABadValueTakesTheDefaultWithAWarning) {
  for (const char* name : {"OTEL_BSP_MAX_QUEUE_SIZE", "OTEL_TRACES_SAMPLER",
                           "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_COMPRESSION"}) {
    const Settings settings = SettingsOn({{name, "bad"}});
    EXPECT_THAT(settings.warnings, ElementsAre(HasSubstr(name)));
    EXPECT_EQ(settings.queue_size, 2048U);
    EXPECT_EQ(settings.sampler.ratio, 1);
  }
}

TEST(TracingSettingsTest, SamplesByTraceIdOrByParent) {
  const auto trace = [](const std::string& digits, const std::string& flags) {
    return TraceContext::FromTraceparent("00-ffffffffffffffffffff" + digits +
                                         "0000000000-0000000000000001-" + flags);
  };
  Variables variables = {{"OTEL_TRACES_SAMPLER", "parentbased_traceidratio"},
                         {"OTEL_TRACES_SAMPLER_ARG", "0.25"}};
  const Sampler sampler = SettingsOn(variables).sampler;
  EXPECT_TRUE(sampler.Keeps({}, trace("3f", "00")));
  EXPECT_FALSE(sampler.Keeps({}, trace("40", "00")));
  EXPECT_TRUE(sampler.Keeps(trace("40", "01"), trace("40", "01")));
  EXPECT_FALSE(sampler.Keeps(trace("3f", "00"), trace("3f", "00")));
  variables["OTEL_TRACES_SAMPLER"] = "always_off";
  EXPECT_FALSE(SettingsOn(variables).sampler.Keeps(trace("00", "01"), trace("00", "01")));
}

}  // namespace
}  // namespace hawser::tracing
