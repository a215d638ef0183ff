#include "host/controllers/common/object_update.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/kube/model/names.h"
#include "host/kube/model/syntax.h"
#include "host/providers/convert.h"

namespace hawser::host {
namespace {

constexpr size_t kMaxUpdateBytes = size_t{128} << 10;

absl::Status CheckKey(absl::string_view what, absl::string_view key) {
  if (kube::IsQualifiedName(key) && !absl::StartsWith(key, kube::kHawserPrefix)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("it may not change the ", what, " \"", key.substr(0, 300), "\""));
}

// A Node's readiness decides whether it may be deleted, and is its kubelet's to report.
absl::Status CheckConditionType(absl::string_view type) {
  if (type == "Ready") return absl::InvalidArgumentError("it may not change the condition Ready");
  return CheckKey("condition", type);
}

absl::Status CheckMetadata(const pb::ObjectUpdate& update) {
  for (const auto& entry : update.set_annotations()) {
    HAWSER_RETURN_IF_ERROR(CheckKey("annotation", entry.first));
  }
  for (const std::string& key : update.remove_annotations()) {
    HAWSER_RETURN_IF_ERROR(CheckKey("annotation", key));
  }
  for (const auto& entry : update.set_labels()) {
    HAWSER_RETURN_IF_ERROR(CheckKey("label", entry.first));
    if (!kube::IsLabelValue(entry.second)) {
      return absl::InvalidArgumentError(
          absl::StrCat("the value of the label \"", entry.first, "\" is not valid"));
    }
  }
  for (const std::string& key : update.remove_labels()) {
    HAWSER_RETURN_IF_ERROR(CheckKey("label", key));
  }
  return absl::OkStatus();
}

void ApplyMetadata(const pb::ObjectUpdate& update, const kube::StringMap& labels,
                   const kube::StringMap& annotations, Patch& patch) {
  for (const auto& entry : update.set_labels()) patch.SetLabel(labels, entry.first, entry.second);
  for (const std::string& key : update.remove_labels()) patch.SetLabel(labels, key, std::nullopt);
  for (const auto& entry : update.set_annotations()) {
    patch.SetAnnotation(annotations, entry.first, entry.second);
  }
}

}  // namespace

absl::Status ValidateUpdate(const pb::ObjectUpdate& update,
                            const pb::DescribeResponse& description) {
  if (update.ByteSizeLong() > kMaxUpdateBytes) {
    return absl::InvalidArgumentError("its update of the object is over 128 KiB");
  }
  HAWSER_RETURN_IF_ERROR(CheckMetadata(update));
  for (const pb::Condition& condition : update.set_conditions()) {
    HAWSER_RETURN_IF_ERROR(CheckConditionType(condition.type()));
    HAWSER_RETURN_IF_ERROR(ConditionFromProto(condition).status());
  }
  for (const std::string& type : update.remove_conditions()) {
    HAWSER_RETURN_IF_ERROR(CheckConditionType(type));
  }
  const auto& declared = description.finalizers();
  for (const auto* list : {&update.add_finalizers(), &update.remove_finalizers()}) {
    for (const std::string& finalizer : *list) {
      if (std::find(declared.begin(), declared.end(), finalizer) != declared.end()) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("it did not declare the finalizer \"", finalizer.substr(0, 300), "\""));
    }
  }
  return absl::OkStatus();
}

void ApplyUpdate(const pb::ObjectUpdate& update, const kube::Service& service, absl::Time now,
                 Patch& patch) {
  ApplyMetadata(update, service.labels, service.annotations, patch);
  for (const std::string& key : update.remove_annotations()) {
    patch.SetAnnotation(service.annotations, key, std::nullopt);
  }
  for (const pb::Condition& condition : update.set_conditions()) {
    patch.SetCondition(service.conditions, *ConditionFromProto(condition), now);
  }
  for (const std::string& type : update.remove_conditions()) {
    patch.SetCondition(service.conditions, {.type = type}, now);
  }
  for (const std::string& finalizer : update.add_finalizers()) {
    // The API server refuses a new finalizer on an object that is being deleted.
    if (!service.deleting) patch.SetFinalizer(service, finalizer, true);
  }
  for (const std::string& finalizer : update.remove_finalizers()) {
    patch.SetFinalizer(service, finalizer, false);
  }
}

// A Node's annotations and other conditions are not cached, so these are written unconditionally.
void ApplyUpdate(const pb::ObjectUpdate& update, const kube::Node& node, absl::Time now,
                 Patch& patch) {
  ApplyMetadata(update, node.labels, {}, patch);
  for (const std::string& key : update.remove_annotations()) {
    patch.SetAnnotation({{key, ""}}, key, std::nullopt);
  }
  for (const pb::Condition& condition : update.set_conditions()) {
    patch.SetNodeCondition(*ConditionFromProto(condition), now);
  }
  for (const std::string& type : update.remove_conditions()) {
    patch.SetNodeCondition({.type = type}, now);
  }
}

}  // namespace hawser::host
