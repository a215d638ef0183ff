#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

#include "hawser/base/status.h"
#include "hawser/server/call_context.h"
#include "plugins/local/state_store.h"

namespace hawser::local {

// Runs `edit` on the state and saves it; in a dry run, on a copy that is dropped. So a plan and the
// real run are the same code.
inline absl::Status EditState(StateStore& store, const sdk::CallContext& context,
                              absl::FunctionRef<void(State&)> edit) {
  if (context.dry_run()) {
    HAWSER_ASSIGN_OR_RETURN(const auto state, store.Read());
    State copy = *state;
    edit(copy);
    return absl::OkStatus();
  }
  // Asked under the file's lock, since the wait for it may outlast the leadership.
  absl::Status allowed;
  HAWSER_RETURN_IF_ERROR(store.Update([&](State& state) {
    allowed = context.CheckMayWrite();
    if (allowed.ok()) edit(state);
  }));
  return allowed;
}

}  // namespace hawser::local
