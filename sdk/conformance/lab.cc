#include "sdk/conformance/lab.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "sdk/conformance/interrupt.h"

#include "hawser/base/duration.h"
#include "hawser/base/status.h"
#include "hawser/base/version.h"

namespace hawser::conformance {
namespace {

constexpr absl::Duration kAcceptTimeout = absl::Seconds(10);
// For a plugin that was started a moment before the harness, and for one that the harness starts.
constexpr absl::Duration kAppearTime = absl::Seconds(1);
constexpr absl::Duration kStartTime = absl::Seconds(30);

absl::Duration DeclaredOr(const google::protobuf::Duration& declared, absl::Duration usual) {
  const absl::Duration timeout = DurationFromProto(declared);
  return timeout <= absl::ZeroDuration() ? usual : std::min(timeout, absl::Hours(1));
}

bool IsListening(const std::string& path) {
  const absl::StatusOr<int> probe = ConnectToSocket(path);
  if (probe.ok()) close(*probe);
  return probe.ok();
}

}  // namespace

Leadership::Leadership(Connection& connection)
    : call_(connection.Start("HoldLeadership", {.interruptible = false})) {}

bool Leadership::Send(const pb::HoldLeadershipRequest& request) {
  call_->Write(request.SerializeAsString(), /*last=*/false);
  return call_->Read(kAcceptTimeout);
}

bool Leadership::Grant(absl::Duration time_left, absl::Duration age) {
  pb::HoldLeadershipRequest request;
  DurationToProto(time_left, request.mutable_time_left());
  TimeToProto(absl::Now() - age, request.mutable_sent_at());
  return Send(request);
}

ExchangePtr Leadership::Close() {
  call_->CloseWrites();
  return call_->Finish(kAcceptTimeout);
}

Lab::Lab(Options options, Fixture fixture)
    : options_(std::move(options)),
      fixture_(std::move(fixture)),
      run_id_(options_.clean_up.empty() ? absl::StrFormat("%06x", std::random_device()() >> 8U)
                                        : options_.clean_up) {}

Lab::~Lab() {
  leadership_.reset();
  connection_.reset();
  if (process_ == nullptr) return;
  process_->Signal(SIGTERM);
  static_cast<void>(process_->Wait(absl::Seconds(5)));
}

pb::DescribeRequest Lab::DescribeRequest() const {
  pb::DescribeRequest request;
  request.set_host_version(std::string(Version()));
  request.set_cluster_name(fixture_.cluster_name);
  return request;
}

absl::Status Lab::Describe(absl::Duration timeout) {
  const auto call = connection_->Start("Describe", {.timeout = timeout, .interruptible = false});
  call->Write(DescribeRequest().SerializeAsString(), /*last=*/true);
  const ExchangePtr exchange = call->Finish();
  if (absl::IsDeadlineExceeded(exchange->status)) {
    return absl::DeadlineExceededError(absl::StrCat("the socket ", options_.socket,
                                                    " is silent: Describe got no answer within ",
                                                    absl::FormatDuration(timeout)));
  }
  pb::DescribeResponse description;
  if (!exchange->status.ok() || exchange->responses.size() != 1 ||
      !description.ParseFromString(exchange->responses.front())) {
    return {absl::IsUnavailable(exchange->status) ? absl::StatusCode::kUnavailable
                                                  : absl::StatusCode::kUnknown,
            absl::StrCat("Describe on ", options_.socket, " got ", exchange->Got())};
  }
  description_ = std::move(description);
  describe_exchange_ = exchange;
  return absl::OkStatus();
}

absl::Status Lab::Connect() {
  const absl::Time end = absl::Now() + (process_ == nullptr ? kAppearTime : kStartTime);
  while (true) {
    absl::StatusOr<std::unique_ptr<Connection>> opened = Connection::Open(options_.socket);
    absl::Status status = opened.status();
    if (opened.ok()) {
      connection_ = *std::move(opened);
      status = Describe(kDescribeTimeout);
      if (status.ok()) return status;
      connection_.reset();
    }
    if (process_ != nullptr) {
      if (const std::optional<int> code = process_->Wait(absl::ZeroDuration())) {
        return absl::UnavailableError(
            absl::StrCat("the plugin exited with ", *code, process_->LastWords()));
      }
    }
    // After Ctrl-C, a plugin that has answered before is still needed for the clean-up.
    const bool unwanted = Interrupted() && describe_exchange_ == nullptr;
    if (!absl::IsUnavailable(status) || absl::Now() > end || unwanted) {
      return {status.code(),
              absl::StrCat(status.message(), process_ == nullptr ? "" : process_->LastWords())};
    }
    absl::SleepFor(absl::Milliseconds(10));
  }
}

absl::Status Lab::Reach() {
  if (connection_ != nullptr && Describe(kDescribeTimeout).ok()) return absl::OkStatus();
  KillPlugin();
  if (!options_.command.empty()) {
    if (describe_exchange_ == nullptr && IsListening(options_.socket)) {
      return absl::FailedPreconditionError(absl::StrCat(
          "a process already serves on ", options_.socket, "; stop it, or give no command"));
    }
    HAWSER_ASSIGN_OR_RETURN(process_, Process::Start(options_.command));
  }
  return Connect();
}

absl::Duration Lab::read_timeout() const {
  return DeclaredOr(description_.limits().read_timeout(), absl::Seconds(30));
}

absl::Duration Lab::write_timeout() const {
  return DeclaredOr(description_.limits().write_timeout(), absl::Minutes(5));
}

absl::Status Lab::Lead() {
  if (!description_.capabilities().fencing() || !lead_failure_.ok()) return lead_failure_;
  // Longer than any case, so that no thread need renew it. It ends with the stream.
  constexpr absl::Duration kTerm = absl::Hours(12);
  if (leadership_ != nullptr && leadership_->Grant(kTerm)) return absl::OkStatus();
  leadership_ = std::make_unique<Leadership>(*connection_);
  if (leadership_->Grant(kTerm)) return absl::OkStatus();
  const std::string got = leadership_->call().Finish()->Got();
  leadership_.reset();
  lead_failure_ =
      absl::UnavailableError(absl::StrCat("HoldLeadership was not answered, and got ", got));
  return lead_failure_;
}

void Lab::Resign() {
  if (leadership_ != nullptr) leadership_->Close();
  leadership_.reset();
}

void Lab::KillPlugin() {
  // The process goes first, so that it cannot react to the end of its leadership.
  const bool killed = std::exchange(process_, nullptr) != nullptr;
  leadership_.reset();
  connection_.reset();
  lead_failure_ = absl::OkStatus();
  // Behind a wrapper script, the plugin itself dies a moment after the process that we waited for.
  for (int i = 0; killed && i < 500 && IsListening(options_.socket); ++i) {
    absl::SleepFor(absl::Milliseconds(10));
  }
}

}  // namespace hawser::conformance
