#pragma once

#include "absl/strings/string_view.h"

#include "hawser/cloud/annotations.h"

namespace hawser::azure {

// With the prefix "service.beta.kubernetes.io/azure-".
const cloud::AnnotationTable& Annotations();
// Those of one port, with the prefix "service.beta.kubernetes.io/port_PORT_".
cloud::AnnotationTable PortAnnotations(int port);

// "true" or "false" in any letter case. Other words that Go reads as true are mistakes, since
// cloud-provider-azure takes them for false.
bool ReadFlag(cloud::AnnotationReader& reader, absl::string_view name);
// Without the spaces around it.
std::string ReadText(const cloud::AnnotationReader& reader, absl::string_view name);
// Of a resource or a resource group. Empty if it is absent or no name.
std::string ReadName(cloud::AnnotationReader& reader, absl::string_view name);

}  // namespace hawser::azure
