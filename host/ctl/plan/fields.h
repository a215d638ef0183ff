// What the controllers' patches do to cached objects, and how a plan shows those objects. Pure.
#pragma once

#include <set>
#include <string>

#include "host/ctl/json.h"
#include "host/ctl/plan/ledger.h"
#include "host/kube/model/objects.h"

namespace hawser::host::ctl {

// Stands in for the address of a load balancer that does not exist yet.
inline constexpr const char* kUnknownHostname = "address-not-known-yet.invalid";

// The fields that a controller may write.
Fields FieldsOf(const kube::Node& node);
Fields FieldsOf(const kube::Service& service);
Fields FieldsOf(const kube::Pod& pod);
Fields FieldsOf(const kube::PersistentVolume& volume);

// Applies a strategic merge patch as the API server would. Returns what it sets beyond the cached
// fields, so that no write can be missing from a plan.
Fields ApplyPatch(Json patch, kube::Node& node);
Fields ApplyPatch(Json patch, kube::Service& service);
Fields ApplyPatch(Json patch, kube::Pod& pod);
Fields ApplyPatch(Json patch, kube::PersistentVolume& volume);

// Those by which clients reach it.
std::set<std::string> AddressesInUse(const kube::Node& node);
std::set<std::string> AddressesInUse(const kube::Service& service);

// `changes` is a map of strings, in which null removes a key.
kube::StringMap Merged(const kube::StringMap& map, const Json& changes);

}  // namespace hawser::host::ctl
