# The plugin uses the RAM role of the control plane's instances. When you replace
# cloud-provider-alibaba-cloud, put its config here: resources are found by its clusterID.
providers:
  alibaba:
    config: |
      Global: {}
    inputs:
      endpoints: true
      readinessGates: true
      predecessorLease: {namespace: kube-system, name: ccm}
