#include "plugins/aws/routes/apply.h"

#include <variant>

#include "hawser/base/status.h"
#include "plugins/aws/query/errors.h"

namespace hawser::aws::routes {
namespace {

Params RouteParams(const std::string& table_id, const Cidr& destination) {
  return Params()
      .Set("RouteTableId", table_id)
      .Set(destination.is_v4() ? "DestinationCidrBlock" : "DestinationIpv6CidrBlock",
           destination.ToString());
}

Params& WithTarget(Params& params, const Target& target) {
  return target.interface_id.empty() ? params.Set("InstanceId", target.instance_id)
                                     : params.Set("NetworkInterfaceId", target.interface_id);
}

// Each write may arrive twice: the errors that a repeat gets are handled here.
struct Writer {
  absl::Status operator()(const AllowForwarding& write) const {
    Params params;
    return Send(write.target.interface_id.empty() ? "ModifyInstanceAttribute"
                                                  : "ModifyNetworkInterfaceAttribute",
                WithTarget(params, write.target).SetBool("SourceDestCheck.Value", false));
  }

  absl::Status operator()(const PutRoute& write) const {
    Params params = RouteParams(write.table_id, write.destination);
    const absl::Status status =
        Send(write.replace ? "ReplaceRoute" : "CreateRoute", WithTarget(params, write.target));
    if (ErrorCode(status) != "RouteAlreadyExists") return status;
    HAWSER_ASSIGN_OR_RETURN(Table table, DescribeTable(ec2, context, write.table_id));
    const bool ours = table.entries[write.destination].instance_id == write.target.instance_id;
    return ours ? absl::OkStatus() : status;
  }

  absl::Status operator()(const RemoveRoute& write) const {
    const absl::Status status = Send("DeleteRoute", RouteParams(write.table_id, write.destination));
    return ErrorCode(status) == "InvalidRoute.NotFound" ? absl::OkStatus() : status;
  }

  [[nodiscard]] absl::Status Send(absl::string_view action, const Params& params) const {
    return ec2.Write(context, action, params, cloud::Effect::kIdempotentWrite).status();
  }

  const QueryClient& ec2;
  const sdk::CallContext& context;
};

}  // namespace

absl::Status Apply(const QueryClient& ec2, sdk::CallContext& context, const Plan& plan) {
  return cloud::RunPlan(context, plan, [&](const Plan::Step& step) {
    return cloud::MakeChange(context, step.change,
                             [&] { return std::visit(Writer{ec2, context}, step.operation); });
  });
}

}  // namespace hawser::aws::routes
