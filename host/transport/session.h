#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/trace.h"
#include "host/providers/plugin.h"
#include "host/transport/channel.h"
#include "host/work/waiting.h"

namespace hawser::host {

// The host's dealings with one plugin process: typed calls, which it counts and traces, health
// checks, and the leadership stream. For the executor's thread only. It must outlive the tasks that
// it returns.
class Session {
 public:
  Session(Executor& executor, std::string plugin_name, std::unique_ptr<Channel> channel)
      : executor_(executor), plugin_name_(std::move(plugin_name)), channel_(std::move(channel)) {}

  // Ends every call with `why`, and with them the plugin's right to write. The first reason stays.
  void Close(const absl::Status& why);
  // OK until it is closed.
  [[nodiscard]] const absl::Status& closed() const { return closed_; }

  struct Call {
    std::string method;  // Of CloudProvider.
    std::string request;
    absl::Duration timeout;
    TraceContext caller;
    bool writes = false;  // It waits until the plugin has accepted the leadership.
  };
  // Gives each response to `receive`, which returns whether it could read it.
  Task<absl::Status> Invoke(Call call, std::function<bool(const std::string&)> receive);

  template <typename Response>
  Task<absl::StatusOr<Response>> Unary(Call call) {
    Response response;
    int count = 0;
    const absl::Status status = co_await Invoke(std::move(call), [&](const std::string& bytes) {
      return ++count == 1 && response.ParseFromString(bytes);
    });
    if (!status.ok()) co_return status;
    if (count == 0) co_return absl::InternalError("the plugin sent no response");
    co_return response;
  }

  // Whether it is serving; a plugin with no health service is. An error if it does not answer.
  Task<absl::StatusOr<bool>> CheckHealth(absl::Duration timeout);
  // Returns when the session closes, a call fails as if the process had gone, or `limit` is over.
  Task<> AwaitDoubt(absl::Duration limit) { return doubt_.WaitFor(executor_, limit); }

  // From now on, writing calls wait for the plugin to accept a Grant().
  void RequireLeadership() { accepted_ = false; }
  // Lets the plugin write until then, on the executor's clock. REQUIRES: RequireLeadership().
  void Grant(absl::Time until);

 private:
  Task<absl::Status> Exchange(Call& call, const Channel::Metadata& metadata,
                              const std::function<bool(const std::string&)>& receive);
  Task<> SendGrants();
  Task<> ReadAcceptances();

  Executor& executor_;
  const std::string plugin_name_;
  std::unique_ptr<Channel> channel_;  // Null once closed.
  absl::Status closed_;
  Signal doubt_;

  std::unique_ptr<Stream> leadership_;
  absl::Time granted_until_ = absl::InfinitePast();
  bool accepted_ = true;
  Signal granted_;
  Signal acceptance_;
  TaskGroup tasks_;
};

}  // namespace hawser::host
