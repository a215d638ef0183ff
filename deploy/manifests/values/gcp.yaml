# The plugin uses the service account of the control plane's instances.
providers:
  gcp:
    config: |
      [global]
      multizone = true
    inputs:
      configMaps:
        - {namespace: kube-system, name: ingress-uid, create: true}
