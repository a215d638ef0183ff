// One call to a new plugin, and what its cloud replies. The parts are the config and its files, as
// for cloud_config; the request in protobuf's text form, under the method's name; and the replies.
// Only the replies are mutated.

#include <array>
#include <type_traits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"

#include "test/fuzz/targets/offline.h"
#include "test/fuzz/targets/plugins.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {
namespace {

// A batch of one Service.
class LoneService : public sdk::ServiceBatch, public sdk::ClaimedService {
 public:
  LoneService(sdk::CallContext& context, const pb::LoadBalancerSpec& spec)
      : context_(context), spec_(spec) {}

  void ForEach(absl::FunctionRef<absl::Status(ClaimedService&)> ensure) override {
    Finish(ensure(*this));
  }
  absl::StatusOr<std::vector<ClaimedService*>> ClaimAll() override {
    return std::vector<ClaimedService*>{this};
  }
  [[nodiscard]] const pb::LoadBalancerSpec& spec() const override { return spec_; }
  sdk::CallContext& context() override { return context_; }
  pb::EnsureLoadBalancersResponse& response() override { return response_; }
  void Finish(const absl::Status& status) override { status_.Update(status); }

  [[nodiscard]] const absl::Status& status() const { return status_; }

 private:
  sdk::CallContext& context_;
  const pb::LoadBalancerSpec& spec_;
  pb::EnsureLoadBalancersResponse response_;
  absl::Status status_;
};

template <typename Request>
Request RequestIn(const Part& part) {
  Request request;
  if (!google::protobuf::TextFormat::ParseFromString(part.text, &request)) request.Clear();
  return request;
}

absl::Status EnsureFirst(sdk::Plugin& plugin, sdk::CallContext& context, const Part& part) {
  const auto request = RequestIn<pb::EnsureLoadBalancersRequest>(part);
  if (request.load_balancers().empty()) return absl::InvalidArgumentError("no Service");
  LoneService service(context, request.load_balancers(0));
  service.Finish(plugin.EnsureLoadBalancers(context, request, service));
  return service.status();
}

template <typename Request, typename Response>
absl::Status Ask(sdk::Plugin& plugin, sdk::CallContext& context, const Part& part,
                 absl::Status (sdk::Plugin::*method)(sdk::CallContext&, const Request&,
                                                     Response&)) {
  Response response;
  absl::Status status = (plugin.*method)(context, RequestIn<Request>(part), response);
  if constexpr (std::is_same_v<Response, pb::GetInstancesResponse>) {
    for (const pb::Instance& instance : response.instances()) {
      if (instance.has_result()) status.Update(sdk::StatusFromResult(instance.result()));
    }
  } else if constexpr (std::is_same_v<Response, pb::ChangeRoutesResponse>) {
    for (const auto* results : {&response.delete_results(), &response.create_results()}) {
      for (const pb::Result& result : *results) status.Update(sdk::StatusFromResult(result));
    }
  }
  return status;
}

absl::Status CallMethod(sdk::Plugin& plugin, const Parts& parts) {
  using sdk::Plugin;
  for (const Part& part : parts) {
    if (IsReply(part)) continue;
    sdk::CallContext context(
        {.cluster_name = "kubernetes", .dry_run = absl::StrContains(part.text, "dry_run: true")});
    const std::string& name = part.name;
    if (name == "EnsureLoadBalancers") return EnsureFirst(plugin, context, part);
    if (name == "DeleteLoadBalancer") {
      return plugin.DeleteLoadBalancer(context, RequestIn<pb::DeleteLoadBalancerRequest>(part));
    }
    if (name == "GetLoadBalancer") return Ask(plugin, context, part, &Plugin::GetLoadBalancer);
    if (name == "GetInstances") return Ask(plugin, context, part, &Plugin::GetInstances);
    if (name == "ListRoutes") return Ask(plugin, context, part, &Plugin::ListRoutes);
    if (name == "ChangeRoutes") return Ask(plugin, context, part, &Plugin::ChangeRoutes);
    if (name == "GetVolumeLabels") return Ask(plugin, context, part, &Plugin::GetVolumeLabels);
  }
  return absl::InvalidArgumentError("no call");
}

}  // namespace

absl::Status FuzzCloudReplies(absl::string_view input) {
  const Parts parts = SplitParts(input);
  const Offline offline(parts);
  const auto plugin = CreatePlugin(parts.front().name);
  if (!plugin.ok()) return plugin.status();
  const absl::Status status = CallMethod(**plugin, parts);
  return sdk::IsPending(status) ? absl::OkStatus() : status;
}

void MutateReplies(Mutation& mutation, std::string& input) {
  static constexpr std::array kStatuses = {"200", "201", "202", "204", "300", "400", "401",
                                           "403", "404", "409", "412", "429", "500", "503"};
  Parts parts = SplitParts(input);
  std::vector<Part*> replies;
  for (Part& part : parts) {
    if (IsReply(part)) replies.push_back(&part);
  }
  if (replies.empty()) return;

  Part& reply = *mutation.OneOf(replies);
  const size_t choice = mutation.Below(16);
  if (choice == 0) {
    reply.name.replace(0, 3, mutation.OneOf(kStatuses));
  } else if (choice == 1) {
    MutateBytes(mutation, reply.text);
  } else {
    const size_t headers = std::min(("\n" + reply.text).find("\n\n"), reply.text.size());
    std::string head = reply.text.substr(0, headers);
    std::string body = reply.text.substr(std::min(headers + 1, reply.text.size()));
    if (choice == 2) {
      MutateBytes(mutation, head);
      if (!head.ends_with('\n')) head += '\n';
    } else {
      MutateDocument(mutation, body);
    }
    reply.text = absl::StrCat(head, "\n", body);
  }
  input = JoinParts(parts);
}

}  // namespace hawser::fuzz
