// What lies between the host and the API server: late and dropped watches, and lost requests.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

#include "host/kube/model/api.h"
#include "host/kube/model/store.h"
#include "test/host/simulation/dice.h"

namespace hawser::host::simulation {

// Keeps `cache` some way behind `truth`. It never goes back in time.
template <typename T>
class LateWatch {
 public:
  LateWatch(Executor& executor, Dice& dice, kube::Store<T>& truth)
      : executor_(executor),
        dice_(dice),
        truth_(truth),
        subscription_(truth.OnChange([this](const auto&, const auto&) { Send(); })) {}

  void Send() {
    if (!cache.health().ok()) return;
    arrives_ = std::max(arrives_, executor_.Now() + dice_.Delay(absl::Milliseconds(10)));
    executor_.PostAt(arrives_, [this, objects = truth_.objects(), connection = connection_] {
      if (connection == connection_) Receive(objects);
    });
  }
  void Drop() {
    ++connection_;
    cache.SetHealth(absl::UnavailableError("the watch broke"));
  }
  void CatchUp() {
    ++connection_;
    arrives_ = absl::InfinitePast();
    cache.BeginList();
    for (const auto& [key, object] : truth_.objects()) cache.Put(*object);
    cache.EndList();
  }

  kube::Store<T> cache;

 private:
  void Receive(const typename kube::Store<T>::Objects& objects) {
    for (const auto& [key, object] : typename kube::Store<T>::Objects(cache.objects())) {
      if (!objects.contains(key)) cache.Erase(key);
    }
    for (const auto& [key, object] : objects) {
      const auto old = cache.Find(key);
      if (old == nullptr || old->version.value != object->version.value) cache.Put(*object);
    }
  }

  Executor& executor_;
  Dice& dice_;
  kube::Store<T>& truth_;
  absl::Time arrives_ = absl::InfinitePast();
  int connection_ = 0;
  Subscription subscription_;
};

// Requests arrive late, also after their sender has given up or died; or never. Replies get lost.
class LossyApi final : public kube::Api {
 public:
  LossyApi(Executor& executor, Dice& dice, kube::Api& server)
      : executor_(executor), dice_(dice), server_(server) {}

  Future<absl::StatusOr<kube::ResourceVersion>> Patch(const kube::ObjectRef& object,
                                                      kube::Subresource subresource,
                                                      std::string patch) override {
    if (tamper) tamper(patch);
    return Carry<absl::StatusOr<kube::ResourceVersion>>(
        [=, this] { return server_.Patch(object, subresource, patch); });
  }
  Future<absl::Status> Delete(const kube::ObjectRef& object,
                              kube::ResourceVersion version) override {
    return Carry<absl::Status>([=, this] { return server_.Delete(object, version); });
  }

  std::function<void(std::string& patch)> tamper;

 private:
  template <typename Reply>
  Future<Reply> Carry(std::function<Future<Reply>()> send) {
    const Promise<Reply> promise;
    const bool answered = !dice_.Fault(10);
    if (answered || dice_.OneIn(2)) {
      executor_.PostAt(executor_.Now() + dice_.Delay(absl::Milliseconds(5)), [=] {
        send().Then([=](Reply reply) {
          if (answered) promise.Set(std::move(reply));
        });
      });
    }
    if (!answered) {
      executor_.PostAt(executor_.Now() + dice_.UpTo(absl::Seconds(1)),
                       [promise] { promise.Set(absl::UnavailableError("the connection broke")); });
    }
    return promise.future();
  }

  Executor& executor_;
  Dice& dice_;
  kube::Api& server_;
};

}  // namespace hawser::host::simulation
