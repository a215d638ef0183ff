#include "plugins/gcp/config/flags.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#include "hawser/base/ip.h"
#include "hawser/base/status.h"

namespace hawser::gcp {

void Flags::AddTo(FlagSet& flags) {
  const auto set_sources = [this](absl::string_view text) -> absl::Status {
    health_check_sources.clear();
    for (const absl::string_view entry : absl::StrSplit(text, ',')) {
      HAWSER_ASSIGN_OR_RETURN(const Cidr range, Cidr::Parse(absl::StripAsciiWhitespace(entry)));
      if (!range.is_v4()) return absl::InvalidArgumentError("each range must be IPv4");
      health_check_sources.insert(range.ToString());
    }
    return absl::OkStatus();
  };
  flags
      .AddCustom("cloud-provider-gce-lb-src-cidrs", set_sources,
                 "The ranges from which firewall rules admit health checks.")
      .Placeholder("CIDRS")
      .DefaultText(absl::StrJoin(health_check_sources, ","));
  flags.Add("enable-multi-project", &multi_project,
            "Look for an instance in the project that its providerID names.");
  flags.Add("enable-rbs-default-l4-netlb", &leave_new_external,
            "Leave new external load balancers to another controller.");
  flags.Add("enable-l4-lb-annotations", &resource_annotations,
            "Name the target pool or backend service in an annotation on the Service.");
  flags.Add("enable-l4-deny-firewall", &deny_firewall,
            "Deny all other traffic to an external load balancer's address.");
  flags.Add("enable-l4-deny-firewall-rollback-cleanup", &remove_deny_firewall,
            "Without the flag above, remove the rules that it made.");
  flags.AddIgnored<bool>("enable-l4-ilb-fine-grained-lock",
                         "only changes to shared resources wait for each other");
  flags.AddIgnored<std::string>("cloud-provider-gce-l7lb-src-cidrs",
                                "the plugin makes no HTTP load balancer");
}

}  // namespace hawser::gcp
