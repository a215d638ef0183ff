// The sanitizers' settings. They are compiled in, since tests start programs with an environment of
// their own. Each process writes its reports to a file, where they are found even if a test kills
// the process or expects it to fail.

#include <cstdlib>

#define HAWSER_COMMON_OPTIONS "log_path='" HAWSER_REPORTS_DIR "/report':log_exe_name=1:"

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

const char* __asan_default_options() {
  return HAWSER_COMMON_OPTIONS "check_initialization_order=1:detect_stack_use_after_return=1";
}

const char* __ubsan_default_options() { return HAWSER_COMMON_OPTIONS "print_stacktrace=1"; }

const char* __tsan_default_options() { return HAWSER_COMMON_OPTIONS "halt_on_error=0"; }

// Each leaves out only the calls to libc that an uninstrumented library makes itself.
const char* __tsan_default_suppressions() {
  return
      // gRPC's core hands its buffers from thread to thread by atomics, which go unseen.
      "called_from_lib:libgrpc.so\n"
      "called_from_lib:libgpr.so\n"
      // Frees a call's metadata after the last reference, and the count goes unseen.
      "called_from_lib:libgrpc++.so\n"
      // gRPC's error objects are made of these, and its core passes them on with its buffers.
      "called_from_lib:libabsl_status.so\n"
      "called_from_lib:libabsl_cord.so\n"
      "called_from_lib:libupb.so\n"
      // Abseil's graph of lock orders grows under a spin lock, which goes unseen.
      "called_from_lib:libabsl_graphcycles_internal.so\n"
      // Its mutex is a function's static, and the check that it has been made goes unseen.
      "called_from_lib:libabsl_time_zone.so\n";
}

void __sanitizer_report_error_summary(const char* summary);
void __sanitizer_print_stack_trace();

}  // extern "C"

#ifdef _GLIBCXX_ASSERTIONS
// libstdc++'s own would only print to standard error.
void std::__glibcxx_assert_fail(const char* /*file*/, int /*line*/, const char* /*function*/,
                                const char* condition) noexcept {
  __sanitizer_report_error_summary("An assertion of the standard library failed:");
  __sanitizer_report_error_summary(condition);
  __sanitizer_print_stack_trace();
  std::abort();
}
#endif
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
