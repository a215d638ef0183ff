// What all the cases of one run share: the plugin, and what has been made through it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "sdk/conformance/connection.h"
#include "sdk/conformance/fixture.h"
#include "sdk/conformance/options.h"
#include "sdk/conformance/process.h"
#include "sdk/conformance/protocol.h"

namespace hawser::conformance {

// The host's deadline for Describe and for health checks.
inline constexpr absl::Duration kDescribeTimeout = absl::Seconds(5);

// One HoldLeadership stream.
class Leadership {
 public:
  explicit Leadership(Connection& connection);

  // Whether the plugin answered within the time that the host allows.
  bool Send(const pb::HoldLeadershipRequest& request);
  bool Grant(absl::Duration time_left, absl::Duration age = absl::ZeroDuration());
  // Closes our side, and waits for the plugin to end its own.
  ExchangePtr Close();
  Call& call() { return *call_; }

 private:
  std::unique_ptr<Call> call_;
};

// The cloud and the plugin as the run has come to know them.
struct Findings {
  struct SeenResult {
    pb::Result result;
    ExchangePtr exchange;
  };

  // Each Service that may have something in the cloud, by UID, as the API server would hold it.
  std::map<std::string, pb::Service> services;
  // Those whose delete has failed. They wait for the end of the run.
  std::set<std::string> undeletable;
  // The ConfigMaps that were made, by "NAMESPACE/NAME". They outlive a restart of the plugin.
  std::map<std::string, pb::ConfigMap> config_maps;
  // A create of a route has been sent since the last clean-up.
  bool routes_made = false;
  // The destinations that the plugin has said are routed, which its listing may not show yet.
  std::set<std::string> routed;
  // The Nodes of the running instances, once looked up.
  std::vector<pb::Node> nodes;
  // The shared load balancer is as it was first made.
  bool shared_settled = false;
  // Why it could not be made. Each try might take a quarter of an hour, so there is only one.
  std::string shared_failure;
  // The longest call of the first create, which says when "in the middle" of another is.
  absl::Duration create_time;
  bool create_timed = false;
  // What the cloud held before the first case.
  std::optional<std::vector<std::string>> first_resources;
  // Every distinct result of the run, by its bytes.
  std::map<std::string, SeenResult> results;
};

class Lab {
 public:
  Lab(Options options, Fixture fixture);
  // Stops a plugin that it started.
  ~Lab();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Fixture& fixture() const { return fixture_; }
  // Six hex digits, from which the names and UIDs of the run's Services follow.
  [[nodiscard]] const std::string& run_id() const { return run_id_; }
  Findings& findings() { return findings_; }

  // Makes sure that the plugin answers. If need be it connects again, and starts the plugin if
  // there is a command for that.
  absl::Status Reach();
  // These three need a Reach() that succeeded.
  Connection& connection() { return *connection_; }
  [[nodiscard]] const pb::DescribeResponse& description() const { return description_; }
  [[nodiscard]] const ExchangePtr& describe_exchange() const { return describe_exchange_; }
  [[nodiscard]] pb::DescribeRequest DescribeRequest() const;

  // The deadlines that the host would set.
  [[nodiscard]] absl::Duration read_timeout() const;
  [[nodiscard]] absl::Duration write_timeout() const;

  // Lets the plugin write until Resign(). Does nothing for one that is not fenced.
  absl::Status Lead();
  void Resign();

  // Null unless the harness started the plugin.
  [[nodiscard]] Process* process() const { return process_.get(); }
  // With SIGKILL. REQUIRES: no call is open.
  void KillPlugin();

 private:
  absl::Status Describe(absl::Duration timeout);
  absl::Status Connect();

  const Options options_;
  const Fixture fixture_;
  const std::string run_id_;
  Findings findings_;
  pb::DescribeResponse description_;
  ExchangePtr describe_exchange_;
  std::unique_ptr<Process> process_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<Leadership> leadership_;
  absl::Status lead_failure_;  // Of this connection. Each try may take ten seconds.
};

}  // namespace hawser::conformance
