// Tells ThreadSanitizer what the distribution's gRPC promises, by atomics that are not
// instrumented: an operation starts before a completion queue returns its tag.

#include <cstddef>

#include "grpc/grpc.h"
#include "interpose.h"

namespace {

grpc_event Completed(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t count, void* tag,
                                      void* reserved) {
  if (tag != nullptr) __tsan_release(tag);
  HAWSER_RETURN_ORIGINAL(grpc_call_error, call, ops, count, tag, reserved);
}

grpc_call_error grpc_server_request_call(grpc_server* server, grpc_call** call,
                                         grpc_call_details* details, grpc_metadata_array* metadata,
                                         grpc_completion_queue* for_call,
                                         grpc_completion_queue* for_arrival, void* tag) {
  __tsan_release(tag);
  HAWSER_RETURN_ORIGINAL(grpc_call_error, server, call, details, metadata, for_call, for_arrival,
                         tag);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline,
                                      void* reserved) {
  static void* const original = hawser::FindOriginal();
  return Completed(hawser::CallUnobserved<grpc_event>(original, queue, deadline, reserved));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
