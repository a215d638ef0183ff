// What a Service asks for. A setting that it does not name is absent here, and is left as it is.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hawser/base/ip.h"
#include "plugins/alibaba/api/cluster.h"
#include "plugins/alibaba/load_balancers/annotations.h"

namespace hawser::alibaba::lb {

inline constexpr char kNlbClass[] = "alibabacloud.com/nlb";
inline constexpr char kAlbClass[] = "hawser/alibaba-alb";
inline constexpr char kOwnerTag[] = "kubernetes.do.not.delete";
inline constexpr char kClusterTag[] = "ack.aliyun.com";
inline constexpr char kReusedTag[] = "kubernetes.reused.by.user";

enum class Kind : uint8_t { kClassic, kNetwork, kApplication };

// How the three products word the same things.
struct Dialect {
  Kind kind;
  Product product;
  const char* name;
  const char* id_prefix;
  const char* finalizer;
  const char* tag_resource;
  const char* group;
  const char* group_id;
  const char* listener_description;
  const char* listener_group;
  // Between the parts of a generated name.
  char separator;
};

inline constexpr Dialect kDialects[] = {
    {Kind::kClassic, Product::kSlb, "CLB", "lb-", "service.k8s.alibaba/resources", "instance",
     "VServerGroup", "VServerGroupId", "Description", "VServerGroupId", '/'},
    {Kind::kNetwork, Product::kNlb, "NLB", "nlb-", "service.k8s.alibaba/nlb", "loadbalancer",
     "ServerGroup", "ServerGroupId", "ListenerDescription", "ServerGroupId", '.'},
    {Kind::kApplication, Product::kAlb, "ALB", "alb-", "alibaba.hawser/alb", "loadbalancer",
     "ServerGroup", "ServerGroupId", "ListenerDescription",
     "DefaultActions.1.ForwardGroupConfig.ServerGroupTuples.1.ServerGroupId", '.'},
};

// Whom a generated name or description is for.
struct Owner {
  std::string service;
  std::string name_space;
  std::string cluster;
  bool operator==(const Owner&) const = default;
};

// What finds a Service's resources. Bad annotations cannot stop this from being read.
struct Identity {
  [[nodiscard]] const Dialect& dialect() const { return kDialects[static_cast<size_t>(kind)]; }
  [[nodiscard]] bool classic() const { return kind == Kind::kClassic; }
  [[nodiscard]] bool reused() const { return !reused_id.empty(); }
  [[nodiscard]] StringMap OwnershipTags() const;
  // "k8s/PORT/SERVICE/NAMESPACE/CLUSTER"; but for a CLB, with dots and the protocol.
  [[nodiscard]] std::string Name(absl::string_view port, absl::string_view protocol) const;
  // Unset for text that is no such name.
  [[nodiscard]] std::optional<Owner> OwnerOf(absl::string_view text) const;
  [[nodiscard]] bool Owns(absl::string_view text) const { return OwnerOf(text) == owner; }

  Kind kind;
  Owner owner;
  // The default name, and the value of kOwnerTag.
  std::string key;
  std::string reused_id;
  bool manages_listeners = true;
  bool preserve = false;
  StringSet shared_groups;
  // From the Service's labels, for a removal. Anyone can edit those, so they only say where to
  // look.
  std::string recorded_id;
  std::string recorded_security_group;
};

struct GroupSpec {
  // What listeners know it by.
  [[nodiscard]] const std::string& key() const { return shared_id.empty() ? name : shared_id; }

  std::string name;
  // The user's own group, in place of one of that name.
  std::string shared_id;
  pb::ServicePort port;
  bool any_port = false;
  // Set at creation only.
  Fields fixed;
  Fields settings;
};

struct ListenerSpec {
  // A number, or "FIRST_LAST".
  std::string port;
  // As its API spells it.
  std::string protocol;
  int targets = 0;
  std::string group;
  Fields settings;
  int redirect_to = 0;
  std::optional<StringMap> domains;
  std::optional<StringSet> extra_certificates;
};

struct BackendRules {
  enum class Mode : uint8_t { kCluster, kLocal, kPods };

  Mode mode = Mode::kCluster;
  StringMap labels;
  bool drop_cordoned = false;
  bool ipv4 = true;
  bool ipv6 = false;
  int default_weight = 100;
  std::optional<int> total_weight;
  bool keep_weights = false;
};

struct Spec : Identity {
  Fields settings;
  StringMap extra_tags;
  std::vector<Fields> zones;
  std::optional<StringSet> security_groups;
  std::optional<std::string> bandwidth_package;
  std::set<Cidr> source_ranges;
  std::string hostname;
  bool show_eips = false;
  BackendRules backends;
  std::vector<GroupSpec> groups;
  std::vector<ListenerSpec> listeners;
};

// Unset for a Service that is another controller's.
std::optional<Kind> KindOf(const Config& config, const pb::Service& service);

Identity Identify(Kind kind, const Config& config, const pb::Service& service);

// InvalidArgument with every mistake. Warnings go to `context`.
absl::StatusOr<Spec> Parse(Kind kind, const Config& config, const pb::Service& service,
                           sdk::CallContext& context);

}  // namespace hawser::alibaba::lb
