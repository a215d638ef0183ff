// The record of one call, from which a failure is explained.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace hawser::conformance {

struct Exchange {
  // A call of CloudProvider, or a whole path such as "/grpc.health.v1.Health/Check".
  std::string method;
  std::string request;
  std::vector<std::string> responses;
  absl::Status status;

  // For people: the messages as text, with long lists cut short.
  [[nodiscard]] std::string Sent() const;
  [[nodiscard]] std::string Got() const;
};

using ExchangePtr = std::shared_ptr<const Exchange>;

// One line of text, cut short in the same way.
std::string Brief(const google::protobuf::Message& message);

}  // namespace hawser::conformance
