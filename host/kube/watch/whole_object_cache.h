#pragma once

#include "host/kube/model/store.h"
#include "host/kube/model/whole_object.h"
#include "host/kube/watch/cache.h"
#include "host/kube/watch/newcomers.h"

namespace hawser::kube {

// A Cache that takes objects of the core group in JSON, and keeps them so.
class WholeObjectCache final : public Cache {
 public:
  WholeObjectCache(Store<WholeObject>& store, const char* kind)
      : store_(store), newcomers_(store), kind_(kind) {}

  absl::Status Put(absl::string_view object) override;
  absl::Status Erase(absl::string_view object) override;
  void BeginList() override { newcomers_.BeginList(); }
  void EndList() override { newcomers_.EndList(); }
  void AbandonList() override { newcomers_.Evict(); }
  void SetHealth(const absl::Status& health) override { store_.SetHealth(health); }
  [[nodiscard]] bool takes_json() const override { return true; }

 private:
  [[nodiscard]] absl::StatusOr<WholeObject> Read(absl::string_view text) const;

  Store<WholeObject>& store_;
  Newcomers<WholeObject> newcomers_;
  const char* kind_;
};

}  // namespace hawser::kube
