#include "sdk/conformance/trial.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "sdk/conformance/interrupt.h"

#include "hawser/base/duration.h"

namespace hawser::conformance {
namespace {

// However slow the calls are, a step gets this many tries.
constexpr int kLeastTries = 3;
constexpr size_t kMostResultsKept = 20'000;

absl::Duration HostTimeout(const Lab& lab, const std::string& method) {
  if (method == "Describe" || absl::StartsWith(method, "/")) return kDescribeTimeout;
  if (method == "GetMetrics") return absl::Seconds(2);
  const bool reads = absl::StartsWith(method, "Get") || absl::StartsWith(method, "List");
  return reads ? lab.read_timeout() : lab.write_timeout();
}

// The request id names the case, so that the plugin's log can be read beside the report.
Metadata HostMetadata(const std::string& case_name) {
  static std::mt19937_64 random(std::random_device{}());
  return {{"x-request-id", absl::StrFormat("%s-%04x", case_name, random() & 0xffffU)},
          {"traceparent", absl::StrFormat("00-%016x%016x-%016x-00", random(), random(), random())}};
}

}  // namespace

bool Trial::ok() const { return !failure_.has_value() && !(interruptible_ && Interrupted()); }

bool Trial::Expect(bool holds, absl::string_view wanted, absl::string_view got) {
  if (holds || !ok()) return ok();
  failure_ = {.sent = last_ == nullptr ? "nothing" : last_->Sent(),
              .got = got.empty() && last_ != nullptr ? last_->Got() : std::string(got),
              .wanted = std::string(wanted)};
  return false;
}

void Trial::Prepare(absl::FunctionRef<void()> steps) {
  if (!ok()) return;
  steps();
  if (failure_.has_value()) failure_->blocked = true;
}

void Trial::Require(const absl::Status& status, absl::string_view wanted) {
  Prepare([&] { Expect(status.ok(), wanted, status.message()); });
}

std::unique_ptr<Call> Trial::Start(const std::string& method, std::string request,
                                   const Sending& sending) {
  if (!ok()) return nullptr;
  Connection& connection = sending.connection == nullptr ? lab_.connection() : *sending.connection;
  std::unique_ptr<Call> call =
      connection.Start(method, {.timeout = sending.timeout.value_or(HostTimeout(lab_, method)),
                                .metadata = sending.metadata.value_or(HostMetadata(name_)),
                                .interruptible = interruptible_});
  call->Write(std::move(request), /*last=*/true);
  return call;
}

ExchangePtr Trial::Await(std::unique_ptr<Call> call) {
  last_ = call != nullptr ? call->Finish()
                          : std::make_shared<Exchange>(
                                Exchange{.status = absl::CancelledError("the case has ended")});
  return last_;
}

ExchangePtr Trial::Send(const std::string& method, std::string request, const Sending& sending) {
  return Await(Start(method, std::move(request), sending));
}

void Trial::Note(const pb::Result& result) {
  auto& results = lab_.findings().results;
  if (results.size() < kMostResultsKept) {
    results.try_emplace(result.SerializeAsString(), Findings::SeenResult{result, last_});
  }
}

void Trial::Sleep(absl::Duration time) {
  const absl::Time end = absl::Now() + time;
  while (ok() && absl::Now() < end) {
    absl::SleepFor(std::min(end - absl::Now(), absl::Milliseconds(50)));
  }
}

bool Trial::Eventually(absl::FunctionRef<bool()> check) {
  Patience patience(*this);
  while (!check()) {
    if (!patience.Again(ResultOf(absl::UnavailableError("not yet")))) return false;
  }
  return true;
}

Patience::Patience(Trial& trial) : trial_(trial), started_(absl::Now()) {}

bool Patience::MayPass(const pb::Result& result) {
  if (!IsFailed(result)) return result.outcome() == pb::OUTCOME_PENDING;
  return result.failure_kind() != pb::FAILURE_KIND_INVALID_INPUT &&
         result.failure_kind() != pb::FAILURE_KIND_DENIED;
}

bool Patience::Again(const pb::Result& result) {
  const Options& options = trial_.lab().options();
  const absl::Time now = absl::Now();
  if (!trial_.ok() || !MayPass(result) || now - started_ > options.pending_timeout) return false;
  // gRPC itself says RESOURCE_EXHAUSTED of a message that is too large, and that never passes.
  const bool throttled = result.failure_kind() == pb::FAILURE_KIND_THROTTLED &&
                         !absl::StrContains(result.message(), "message larger than max");
  if (IsFailed(result) && !throttled) {
    failing_since_ = failing_since_.value_or(now);
    if (++failures_ >= kLeastTries && now - *failing_since_ > options.retry_timeout) return false;
  } else {
    failing_since_.reset();
    failures_ = 0;
  }
  const absl::Duration asked = DurationFromProto(result.retry_after());
  trial_.Sleep(std::min(asked > absl::ZeroDuration() ? asked : backoff_, options.max_retry_after));
  backoff_ = std::min(backoff_ * 3, absl::Seconds(5));
  return trial_.ok();
}

pb::Result ResultOf(const absl::Status& status) {
  pb::Result result;
  result.set_outcome(status.ok() ? pb::OUTCOME_DONE : pb::OUTCOME_FAILED);
  result.set_message(std::string(status.message()));
  if (absl::IsInvalidArgument(status) || absl::IsOutOfRange(status)) {
    result.set_failure_kind(pb::FAILURE_KIND_INVALID_INPUT);
  } else if (absl::IsPermissionDenied(status) || absl::IsUnauthenticated(status)) {
    result.set_failure_kind(pb::FAILURE_KIND_DENIED);
  } else if (absl::IsResourceExhausted(status)) {
    result.set_failure_kind(pb::FAILURE_KIND_THROTTLED);
  } else if (!status.ok()) {
    result.set_failure_kind(pb::FAILURE_KIND_TRANSIENT);
  }
  return result;
}

}  // namespace hawser::conformance
