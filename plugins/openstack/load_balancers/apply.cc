#include "plugins/openstack/load_balancers/apply.h"

#include <utility>

#include "absl/strings/match.h"

#include "hawser/base/status.h"
#include "plugins/openstack/api/errors.h"

namespace hawser::openstack::lb {
namespace {

class Applier {
 public:
  Applier(Client& client, sdk::CallContext& context, std::string balancer_id, std::string& address)
      : client_(client),
        context_(context),
        balancer_id_(std::move(balancer_id)),
        address_(address) {}

  absl::Status Perform(const Plan::Step& step) {
    const Write& write = step.operation;
    const bool octavia = write.resource.api == Api::kOctavia;
    if (octavia && unsure_) HAWSER_RETURN_IF_ERROR(ConfirmActive());
    const absl::Status status =
        cloud::MakeChange(context_, step.change, [&] { return Send(write); });
    if (context_.dry_run()) return status;
    if (status.ok() && octavia) return WaitForOctavia();
    if (status.ok() && write.verb == Write::Verb::kCreate && write.resource.path == Groups().path) {
      return sdk::Pending("the new security group needs its rules", absl::Milliseconds(10));
    }
    if (!octavia) return status;
    // Something other than this plugin has written first.
    if (absl::IsAborted(status) && absl::StrContains(status.message(), "immutable")) {
      return WaitForOctavia();
    }
    if (!write.refusal_warning.empty() &&
        (absl::IsInvalidArgument(status) || absl::IsUnimplemented(status))) {
      context_.AddWarning(write.refusal_warning, status.message());
      return absl::OkStatus();
    }
    unsure_ = true;
    return status;
  }

 private:
  // A write that failed may still have taken effect.
  absl::Status ConfirmActive() {
    HAWSER_ASSIGN_OR_RETURN(const Item item, client_.Get(context_, Balancers(), balancer_id_));
    unsure_ = item["provisioning_status"].Text() != "ACTIVE";
    return unsure_ ? WaitForOctavia() : absl::OkStatus();
  }

  absl::Status Send(const Write& write) {
    switch (write.verb) {
      case Write::Verb::kCreate:
        return write.resource.path == FloatingIps().path ? CreateFloatingIp(write) : Create(write);
      case Write::Verb::kUpdate:
        return client_.Update(context_, write.resource, write.id, write.fields);
      case Write::Verb::kDelete:
        return client_.Delete(context_, write.resource, write.id);
      case Write::Verb::kDeleteWithParts:
        return client_.Delete(context_, write.resource, write.id, {{"cascade", "true"}});
      case Write::Verb::kReplaceMembers:
        return client_
            .Send(context_, write.resource,
                  {.operation = "replace", .method = "PUT", .body = {{"members", write.fields}}})
            .status();
      case Write::Verb::kAddGroup:
      case Write::Verb::kRemoveGroup:
        return EditGroups(write);
    }
    return absl::InternalError("unknown write");
  }

  absl::Status Create(const Write& write) {
    const absl::Status status = client_.Create(context_, write.resource, write.fields).status();
    // Not any 409: an exhausted quota is one too.
    return cloud::ErrorCode(status) == "SecurityGroupRuleExists" ? absl::OkStatus() : status;
  }

  absl::Status CreateFloatingIp(const Write& write) {
    Json fields = write.fields;
    for (size_t index = 0;; ++index) {
      if (index < write.subnet_ids.size()) fields["subnet_id"] = write.subnet_ids[index];
      const absl::StatusOr<Item> made = client_.Create(context_, write.resource, fields);
      if (made.ok()) {
        HAWSER_ASSIGN_OR_RETURN(address_, JsonView(made->json).RequiredText("floating_ip_address"));
        return absl::OkStatus();
      }
      const bool refused = absl::IsAborted(made.status()) || absl::IsInvalidArgument(made.status());
      if (!refused || index + 1 >= write.subnet_ids.size()) return made.status();
    }
  }

  absl::Status EditGroups(const Write& write) {
    const absl::Status status = client_.EditList(context_, Ports(), write.id, "security_groups",
                                                 [&](Json::array_t& groups) {
                                                   std::erase(groups, write.fields);
                                                   if (write.verb == Write::Verb::kAddGroup)
                                                     groups.push_back(write.fields);
                                                 });
    return IsGone(status, write.id) ? absl::OkStatus() : status;
  }

  Client& client_;
  sdk::CallContext& context_;
  const std::string balancer_id_;
  std::string& address_;
  bool unsure_ = false;
};

}  // namespace

absl::Status Apply(Client& client, sdk::CallContext& context, const std::string& balancer_id,
                   Plan& plan) {
  Applier applier(client, context, balancer_id, plan.address);
  return cloud::RunPlan(context, plan,
                        [&](const Plan::Step& step) { return applier.Perform(step); });
}

}  // namespace hawser::openstack::lb
