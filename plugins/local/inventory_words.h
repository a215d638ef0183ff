// How the inventory spells the protocol's enumerations.
#pragma once

#include <array>

#include "absl/strings/string_view.h"

#include "hawser/cloudprovider/v1/instances.pb.h"
#include "hawser/server/result.h"

namespace hawser::local {

template <typename Enum>
struct Word {
  absl::string_view text;
  Enum value;
};

inline constexpr std::array<Word<pb::InstanceState>, 3> kStateWords = {{
    {"running", pb::INSTANCE_STATE_RUNNING},
    {"stopped", pb::INSTANCE_STATE_STOPPED},
    {"terminated", pb::INSTANCE_STATE_TERMINATED},
}};

inline constexpr std::array<Word<pb::NodeAddressType>, 5> kAddressTypeWords = {{
    {"InternalIP", pb::NODE_ADDRESS_TYPE_INTERNAL_IP},
    {"ExternalIP", pb::NODE_ADDRESS_TYPE_EXTERNAL_IP},
    {"Hostname", pb::NODE_ADDRESS_TYPE_HOSTNAME},
    {"InternalDNS", pb::NODE_ADDRESS_TYPE_INTERNAL_DNS},
    {"ExternalDNS", pb::NODE_ADDRESS_TYPE_EXTERNAL_DNS},
}};

}  // namespace hawser::local
