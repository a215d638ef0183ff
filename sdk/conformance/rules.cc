#include "sdk/conformance/rules.h"

#include <cstdlib>

namespace hawser::conformance {
namespace {

constexpr bool kAdvice = true;

constexpr Rule kRules[] = {
    {"1.1", "The plugin serves any number of connections."},
    {"1.2", "The socket is open to its owner and group, and to nobody else."},
    {"1.3", "A stale socket is replaced."},
    {"1.4", "A live socket is left alone."},
    {"1.5", "On SIGTERM the plugin exits with code 0 within 30 seconds."},
    {"1.6", "The plugin serves gRPC health, without calling its cloud.", kAdvice},
    {"1.7", "Messages may be as large as 128 MiB."},
    {"1.8", "Metadata is optional."},
    {"2.1", "What the plugin does not know, it ignores."},
    {"2.2", "Bad input fails the call, and the plugin goes on."},
    {"2.3", "An error is never reported as absence."},
    {"2.4", "The next call finishes what an abandoned one began."},
    {"2.5", "Calls may come at the same time."},
    {"2.6", "A restart loses nothing."},
    {"2.7", "Reads change nothing."},
    {"3.1", "A result has an outcome, and a failure has a message."},
    {"3.2", "A failure's kind says who must act.", kAdvice},
    {"3.3", "An Event has a CamelCase reason and a message."},
    {"3.4", "An update is one that the API server and the host accept."},
    {"3.5", "A change has an action, a kind and a name."},
    {"4.1", "Describe names the plugin and what it serves, without calling the cloud."},
    {"4.2", "The description holds for the life of the process."},
    {"4.3", "The start id differs at each start."},
    {"4.4", "The declared prefixes cover the plugin's providerIDs."},
    {"4.5", "Declared names are valid in Kubernetes."},
    {"4.6", "Limits are ones that the host can keep."},
    {"4.7", "The plugin asks only for inputs that the host can supply."},
    {"5.1", "Each Node gets exactly one answer."},
    {"5.2", "A Node with a providerID is found by that alone."},
    {"5.3", "A Node with no providerID is found by its name."},
    {"5.4", "The state is the instance's own, under every purpose."},
    {"5.5", "An instance that does not exist is a successful answer."},
    {"5.6", "A providerID that the plugin cannot read is never reported as gone."},
    {"5.7", "Addresses are valid, and their order is stable."},
    {"5.8", "Type, zone, region and labels are the instance's own, and valid as labels."},
    {"5.9", "One bad Node does not fail the others."},
    {"5.10", "A full batch is answered in full."},
    {"5.11", "Pod ranges are valid CIDRs."},
    {"6.1", "Each Service gets exactly one response."},
    {"6.2", "An ensure ends as done, with a valid address."},
    {"6.3", "A second ensure changes nothing."},
    {"6.4", "An ensure brings the load balancer in line with a changed Service."},
    {"6.5", "Traffic goes to the Nodes that are marked as backends."},
    {"6.6", "A backend whose instance is gone does not hold up the others.", kAdvice},
    {"6.7", "A Service that cannot be served is refused before anything is made."},
    {"6.8", "One bad Service does not fail the others."},
    {"6.9", "Get tells whether the load balancer exists."},
    {"6.10", "A delete that is done leaves nothing."},
    {"6.11", "Deleting nothing succeeds."},
    {"6.12", "Each Service has a load balancer of its own."},
    {"6.13", "Resources are keyed by the Service's UID.", kAdvice},
    {"6.14", "One writing call runs for a Service at a time."},
    {"6.15", "A plugin that replaces the generic finalizer adds its own first."},
    {"6.16", "An ensure may carry every Node of a large cluster."},
    {"7.1", "The list holds each of the cluster's routes, with its Node."},
    {"7.2", "Each change gets one result, in the request's order."},
    {"7.3", "Creating a route that exists with the same target succeeds."},
    {"7.4", "A delete removes that route and no other."},
    {"7.5", "Deleting a route that does not exist succeeds."},
    {"7.6", "A destination that is in both lists is replaced."},
    {"7.7", "One bad route does not fail the others."},
    {"7.8", "A listing may carry every Node of a large cluster."},
    {"8.1", "A dry run writes nothing."},
    {"8.2", "A dry run lists the changes that the real run then lists."},
    {"9.1", "Each message is answered once it has taken effect."},
    {"9.2", "Without leadership, a writing call is refused."},
    {"9.3", "Leadership ends when its time runs out."},
    {"9.4", "Leadership ends with its stream."},
    {"9.5", "Reads and dry runs need no leadership."},
    {"10.1", "A volume's zones and region are its own, and valid as labels."},
    {"10.2", "A source that is not the plugin's is implemented elsewhere."},
    {"10.3", "A volume that cannot be found is a failure."},
    {"11.1", "Metrics are Prometheus text, gathered without calling the cloud."},
};

}  // namespace

const Rule& RuleNumbered(absl::string_view number) {
  for (const Rule& rule : kRules) {
    if (rule.number == number) return rule;
  }
  std::abort();
}

}  // namespace hawser::conformance
