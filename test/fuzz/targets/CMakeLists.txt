hawser_library(hawser_fuzz_targets
  DEPS hawser_alibaba hawser_aws hawser_azure hawser_gcp hawser_local hawser_openstack
       hawser_tencent hawser_kube_config hawser_kube_watch hawser_options hawser_serving)

# See offline.cc. Where Abseil's namespace is not Debian's, the waits are real.
set(sleep _ZNK6hawser3sdk11CallContext5SleepEN4absl7debian38DurationE)
target_compile_definitions(hawser_fuzz_targets PRIVATE "HAWSER_SLEEP_SYMBOL=\"${sleep}\"")
target_link_options(hawser_fuzz_targets INTERFACE "LINKER:--wrap=open,--wrap=${sleep}")
