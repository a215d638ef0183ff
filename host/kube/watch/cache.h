#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

#include "hawser/base/status.h"
#include "host/kube/model/store.h"
#include "host/kube/watch/newcomers.h"
#include "host/kube/wire/objects.h"

namespace hawser::kube {

// What an Informer fills: a Store of any kind, that takes its objects in protobuf or JSON.
class Cache {
 public:
  virtual ~Cache() = default;
  virtual absl::Status Put(absl::string_view object) = 0;
  virtual absl::Status Erase(absl::string_view object) = 0;
  virtual void BeginList() = 0;
  virtual void EndList() = 0;
  // Takes out what lists have added since the last whole one.
  virtual void AbandonList() = 0;
  virtual void SetHealth(const absl::Status& health) = 0;
  [[nodiscard]] virtual bool takes_json() const { return false; }
};

template <typename T>
class StoreCache final : public Cache {
 public:
  explicit StoreCache(Store<T>& store) : store_(store), newcomers_(store) {}

  absl::Status Put(absl::string_view object) override {
    T decoded;
    HAWSER_RETURN_IF_ERROR(wire::Decode(object, decoded));
    HAWSER_RETURN_IF_ERROR(newcomers_.Admit(decoded));
    store_.Put(std::move(decoded));
    return absl::OkStatus();
  }
  absl::Status Erase(absl::string_view object) override {
    T decoded;
    HAWSER_RETURN_IF_ERROR(wire::Decode(object, decoded));
    store_.Erase(decoded.key());
    return absl::OkStatus();
  }
  void BeginList() override { newcomers_.BeginList(); }
  void EndList() override { newcomers_.EndList(); }
  void AbandonList() override { newcomers_.Evict(); }
  void SetHealth(const absl::Status& health) override { store_.SetHealth(health); }

 private:
  Store<T>& store_;
  Newcomers<T> newcomers_;
};

}  // namespace hawser::kube
