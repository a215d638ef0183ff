// One case's dealings with the plugin, and its verdict.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "sdk/conformance/lab.h"

namespace hawser::conformance {

inline bool IsDone(const pb::Result& result) { return result.outcome() == pb::OUTCOME_DONE; }
inline bool IsFailed(const pb::Result& result) { return result.outcome() == pb::OUTCOME_FAILED; }
// What a bare status stands for. OK is done.
pb::Result ResultOf(const absl::Status& status);

struct Failure {
  std::string sent;
  std::string got;
  std::string wanted;
  // The case did not get as far as its rule.
  bool blocked = false;
};

struct Sending {
  std::optional<absl::Duration> timeout;  // By default the host's.
  std::optional<Metadata> metadata;       // Likewise.
  Connection* connection = nullptr;       // By default the lab's.
};

// The first failure is the verdict. After it, or after Ctrl-C, nothing more is sent: calls end at
// once as cancelled, and waits return. So a case reads straight down, with no early returns, but
// must not count on a list having the length that it expected.
class Trial {
 public:
  // One that is not interruptible goes on after Ctrl-C: it is for cleaning up.
  Trial(Lab& lab, std::string name, bool interruptible = true)
      : lab_(lab), name_(std::move(name)), interruptible_(interruptible) {}

  Lab& lab() { return lab_; }
  [[nodiscard]] const Fixture& fixture() const { return lab_.fixture(); }
  [[nodiscard]] const pb::DescribeResponse& description() const { return lab_.description(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] bool ok() const;
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

  // Fails the case unless `holds`, and returns ok(). What was sent and got are the last call's,
  // unless `got` is given.
  bool Expect(bool holds, absl::string_view wanted, absl::string_view got = "");
  // Makes this the call that the next failure shows.
  void Show(ExchangePtr exchange) { last_ = std::move(exchange); }
  [[nodiscard]] const ExchangePtr& last() const { return last_; }
  // A failure inside `steps` blocks the case: it says nothing about the rule.
  void Prepare(absl::FunctionRef<void()> steps);
  // Blocks the case, unless `status` is OK.
  void Require(const absl::Status& status, absl::string_view wanted);

  // Sends the request and does not wait. Null if the case has ended.
  std::unique_ptr<Call> Start(const std::string& method, std::string request,
                              const Sending& sending = {});
  ExchangePtr Await(std::unique_ptr<Call> call);
  ExchangePtr Send(const std::string& method, std::string request, const Sending& sending = {});

  // The one response of a call that succeeded.
  template <typename Response>
  std::optional<Response> Parse(const Exchange& exchange) {
    Response response;
    if (!exchange.status.ok() ||
        !Expect(exchange.responses.size() == 1 && response.ParseFromString(exchange.responses[0]),
                "one response that can be parsed")) {
      return std::nullopt;
    }
    return response;
  }
  // For a response that has a result. A bare status becomes that result.
  template <typename Response>
  Response WithResult(const Exchange& exchange) {
    std::optional<Response> response = Parse<Response>(exchange);
    if (response.has_value()) {
      Note(response->result());
    } else {
      *response.emplace().mutable_result() = ResultOf(exchange.status);
    }
    return *response;
  }
  // Keeps a result of the last call, for the cases that check the form of them all.
  void Note(const pb::Result& result);

  void Sleep(absl::Duration time);
  // Whether `check` held, at once or after as long as a cloud's reads may lag.
  bool Eventually(absl::FunctionRef<bool()> check);

 private:
  Lab& lab_;
  const std::string name_;
  const bool interruptible_;
  ExchangePtr last_;
  std::optional<Failure> failure_;
};

// Repeats one step as the host would, but gives up in the end.
class Patience {
 public:
  explicit Patience(Trial& trial);

  // Whether a later try may end otherwise: it is pending, throttled or a transient failure.
  static bool MayPass(const pb::Result& result);
  // If it may pass and there is time left, waits and returns true.
  bool Again(const pb::Result& result);

 private:
  Trial& trial_;
  const absl::Time started_;
  std::optional<absl::Time> failing_since_;
  int failures_ = 0;
  absl::Duration backoff_ = absl::Milliseconds(10);
};

}  // namespace hawser::conformance
