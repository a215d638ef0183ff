#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "nlohmann/json.hpp"

#include "host/kube/model/api.h"
#include "host/kube/model/objects.h"

namespace hawser::host {

// A strategic merge patch, built a change at a time. The methods that take the object's present
// value add nothing when it is right already, so an empty patch means "write nothing".
class Patch {
 public:
  explicit Patch(kube::Subresource subresource) : subresource_(subresource) {}

  // No value removes the key.
  void SetLabel(const kube::StringMap& present, absl::string_view key,
                std::optional<absl::string_view> value);
  void SetAnnotation(const kube::StringMap& present, absl::string_view key,
                     std::optional<absl::string_view> value);
  // Touches no other finalizer.
  void SetFinalizer(const kube::Service& service, absl::string_view finalizer, bool wanted);

  // A condition whose status is kAbsent is removed.
  void SetCondition(const std::vector<kube::Condition>& conditions,
                    const kube::Condition& condition, absl::Time now);
  void SetNodeCondition(const kube::Condition& condition, absl::Time now);

  void SetProviderId(absl::string_view provider_id);
  // Sets one field of the spec, whatever it holds now.
  void SetSpec(const char* field, const nlohmann::json& value) { body_["spec"][field] = value; }
  // These three replace the whole list.
  void SetTaints(const kube::Node& node, const std::vector<kube::Taint>& taints);
  void SetAddresses(const kube::Node& node, const std::vector<kube::NodeAddress>& addresses);
  void SetIngress(const kube::Service& service, const std::vector<kube::Ingress>& ingress);

  [[nodiscard]] bool empty() const { return body_.is_null(); }
  [[nodiscard]] kube::Subresource subresource() const { return subresource_; }
  [[nodiscard]] const nlohmann::json& body() const { return body_; }

  // The text to send, which applies only to this version of this very object.
  [[nodiscard]] std::string Guarded(absl::string_view uid, kube::ResourceVersion version) const;

 private:
  void SetEntry(const char* map, const kube::StringMap& present, absl::string_view key,
                std::optional<absl::string_view> value);

  kube::Subresource subresource_;
  nlohmann::json body_;
};

}  // namespace hawser::host
