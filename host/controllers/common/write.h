#pragma once

#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/task.h"
#include "host/controllers/common/controller.h"
#include "host/controllers/common/patch.h"
#include "host/work/waiting.h"

namespace hawser::host {

// Patches the cached version of `object` with what `plan` returns for it, if anything. After a
// conflict it plans again on the newer version. It returns once the cache shows the write, so the
// next reconcile never acts on the state before it. NotFound means that the object is gone, or has
// been replaced by another of its name.
template <typename T, typename Plan>
Task<absl::Status> Write(const ControllerContext& context, kube::Store<T>& store, const T& object,
                         Plan plan) {
  constexpr int kTries = 10;
  constexpr absl::Duration kCacheLag = absl::Seconds(5);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): `object` may not outlive a wait.
  const std::string key = object.key();
  const kube::ObjectRef ref = object.ref();
  for (int attempt = 1;; ++attempt) {
    const auto current = store.Find(key, ref.uid);
    if (current == nullptr) co_return absl::NotFoundError(absl::StrCat(key, " is gone"));
    const absl::StatusOr<Patch> patch = plan(*current);
    if (!patch.ok() || patch->empty()) co_return patch.status();

    const absl::StatusOr<kube::ResourceVersion> written = co_await context.api.Patch(
        ref, patch->subresource(), patch->Guarded(ref.uid, current->version));
    if (!written.ok() && (!absl::IsAborted(written.status()) || attempt == kTries)) {
      co_return written.status();
    }
    const kube::ResourceVersion awaited =
        written.value_or(kube::ResourceVersion{current->version.value + 1});
    co_await WaitAtMost(context.executor, store.WhenAtLeast(key, awaited), kCacheLag);
    if (written.ok() || store.Find(key) == current) co_return written.status();
  }
}

}  // namespace hawser::host
