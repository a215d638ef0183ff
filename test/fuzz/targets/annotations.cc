// A Service's annotations, as each cloud reads them. The first part is named for the cloud, and is
// the rest of the Service in protobuf's text form. Each other part is one annotation.

#include "hawser/cloud/annotations.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"

#include "plugins/alibaba/load_balancers/annotations.h"
#include "plugins/alibaba/load_balancers/spec.h"
#include "plugins/aws/load_balancers/spec/annotations.h"
#include "plugins/aws/load_balancers/spec/parse.h"
#include "plugins/azure/load_balancers/annotations.h"
#include "plugins/azure/load_balancers/spec.h"
#include "plugins/gcp/endpoint_groups/spec.h"
#include "plugins/gcp/load_balancers/spec.h"
#include "plugins/openstack/load_balancers/annotations.h"
#include "plugins/openstack/load_balancers/spec.h"
#include "plugins/tencent/load_balancers/spec.h"
#include "test/fuzz/targets/parts.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {
namespace {

using cloud::AnnotationReader;
using cloud::AnnotationTable;
using sdk::CallContext;

absl::Status ReadAlibaba(const pb::Service& service, CallContext& context) {
  const alibaba::Config config;
  const auto kind = alibaba::lb::KindOf(config, service);
  if (!kind.has_value()) return absl::OkStatus();
  alibaba::lb::Identify(*kind, config, service);
  return alibaba::lb::Parse(*kind, config, service, context).status();
}

absl::Status ReadAws(const pb::Service& service, CallContext& context) {
  const aws::lb::Settings settings = {.cluster_id = "cluster", .serve_external = true};
  if (aws::lb::IsServedElsewhere(service, settings.serve_external)) return absl::OkStatus();
  aws::lb::ParseForDeletion(service, settings, context.cluster_name());
  aws::lb::Notices notices;
  return aws::lb::Parse(service, settings, context.cluster_name(), notices).status();
}

absl::Status ReadAzure(const pb::Service& service, CallContext& context) {
  azure::Config config;
  config.standard_sku = true;
  AnnotationReader reader(azure::Annotations(), service);
  azure::ParseSpec(config, service, reader, context);
  return reader.Report(context);
}

absl::Status ReadGcp(const pb::Service& service, CallContext& context) {
  absl::Status status = gcp::neg::ParseGroups(service, "cluster").status();
  for (const bool established : {false, true}) {
    status.Update(gcp::lb::ParseService(service, established, context).status());
  }
  return status;
}

absl::Status ReadOpenStack(const pb::Service& service, CallContext& context) {
  AnnotationReader reader(openstack::lb::Annotations(), service);
  openstack::lb::ParseService({}, context.cluster_name(), service, reader);
  return reader.Report(context);
}

absl::Status ReadTencent(const pb::Service& service, CallContext& context) {
  using enum tencent::lb::Origin;
  absl::Status status;
  for (const auto origin : {kNone, kCreated, kAdopted}) {
    status.Update(tencent::lb::ParseSpec(context, service, origin).status());
  }
  return status;
}

struct AnnotatedCloud {
  absl::string_view name;
  absl::Status (*read)(const pb::Service& service, CallContext& context);
  std::vector<AnnotationTable> tables;
};

const AnnotatedCloud* FindCloud(absl::string_view name) {
  static const std::array<AnnotatedCloud, 6> kClouds = {{
      {"alibaba", ReadAlibaba, {alibaba::lb::AnnotationsTable()}},
      {"aws", ReadAws, {aws::lb::Annotations()}},
      {"azure", ReadAzure, {azure::Annotations(), azure::PortAnnotations(80)}},
      {"gcp", ReadGcp, {gcp::lb::Annotations()}},
      {"openstack", ReadOpenStack, {openstack::lb::Annotations()}},
      {"tencent", ReadTencent, {tencent::lb::Annotations()}},
  }};
  for (const AnnotatedCloud& cloud : kClouds) {
    if (cloud.name == name) return &cloud;
  }
  return nullptr;
}

Part NewAnnotation(Mutation& mutation, const AnnotationTable& table) {
  const cloud::Annotation& row = mutation.OneOf(table.rows());
  std::vector<std::string> values = row.type.choices;
  if (values.empty()) {
    values = {"true", row.default_value, absl::StrCat(row.type.min), absl::StrCat(row.type.max)};
    MutateBytes(mutation, values.emplace_back());
  }
  return {table.Key(row.name), mutation.OneOf(values)};
}

}  // namespace

absl::Status FuzzAnnotations(absl::string_view input) {
  const Parts parts = SplitParts(input);
  const AnnotatedCloud* cloud = FindCloud(parts.front().name);
  pb::Service service;
  if (cloud == nullptr || !google::protobuf::TextFormat::ParseFromString(parts[0].text, &service)) {
    return absl::InvalidArgumentError("no cloud, or no Service");
  }
  for (size_t i = 1; i < parts.size(); ++i) {
    // Protobuf lets nothing else reach a plugin.
    (*service.mutable_annotations())[ToValidUtf8(parts[i].name)] = ToValidUtf8(parts[i].text);
  }
  CallContext context({.cluster_name = "kubernetes"});
  const absl::Status status = cloud->read(service, context);
  Require(status.ok() || absl::IsInvalidArgument(status), "a mistake is invalid input",
          status.ToString());
  RequireOneLine(status);
  return status;
}

void MutateAnnotations(Mutation& mutation, std::string& input) {
  Parts parts = SplitParts(input);
  const AnnotatedCloud* cloud = FindCloud(parts.front().name);
  if (cloud == nullptr) return;
  const size_t choice = mutation.Below(16);
  if (choice < 4 || parts.size() == 1) {
    parts.push_back(NewAnnotation(mutation, mutation.OneOf(cloud->tables)));
  } else {
    const auto part = parts.begin() + 1 + static_cast<ptrdiff_t>(mutation.Below(parts.size() - 1));
    if (choice < 7) {
      parts.erase(part);
    } else if (choice < 10) {
      MutateDocument(mutation, part->text);
    } else {
      MutateBytes(mutation, choice == 10 ? part->name : part->text);
    }
  }
  input = JoinParts(parts);
}

}  // namespace hawser::fuzz
