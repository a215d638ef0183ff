// The parts of Parse(). Each reports its mistakes to the reader, and carries on.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "plugins/aws/load_balancers/spec/annotations.h"
#include "plugins/aws/load_balancers/spec/settings.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb {

inline constexpr const char* kRangesNeedManagedGroup =
    "The source ranges have no effect: the security groups that stand in for the managed one "
    "decide who may connect";

struct ParseInput {
  const pb::Service& service;
  const Settings& settings;
  Reader& reader;
  Notices& notices;
};

// Which ports get the certificate.
class Tls {
 public:
  explicit Tls(const ParseInput& input);

  // Empty for a port that is not secure.
  [[nodiscard]] std::string CertificateFor(const pb::ServicePort& port) const;
  [[nodiscard]] const std::string& policy() const { return policy_; }

 private:
  std::string certificate_;
  std::string policy_;
  // Numbers and names. Empty selects all.
  StringSet ports_;
};

struct AccessLog {
  bool enabled = false;
  std::string bucket;
  std::string prefix;
};
AccessLog ParseAccessLog(Reader& reader);

// Whether each entry is an id that starts with `prefix`, such as "sg-".
bool AreIds(const std::vector<std::string>& entries, absl::string_view prefix);
inline constexpr const char* kMustListGroups = "must list security group ids, such as sg-0123abcd";

// Whether kube-proxy answers for this Service on a port of its own.
bool HasHealthCheckNodePort(const pb::Service& service);
// The annotated port, or `otherwise`. Zero stands for "traffic-port".
int ParseHealthPort(Reader& reader, int otherwise);
// The annotated path, or `otherwise`; empty unless `protocol` is HTTP or HTTPS.
std::string ParseHealthPath(Reader& reader, const std::string& protocol, std::string otherwise);

namespace classic {
Spec ParseSpec(const ParseInput& input, CommonSpec common);
}  // namespace classic

namespace v2 {
// Why the Service gets an NLB or ALB.
enum class Origin : uint8_t { kTypeNlb, kTypeExternal, kClass };
Spec ParseSpec(const ParseInput& input, CommonSpec common, Origin origin);
}  // namespace v2

}  // namespace hawser::aws::lb
