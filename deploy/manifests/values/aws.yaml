# The plugin uses the IAM role of the control plane's instances.
providers:
  aws:
    config: |
      [Global]
    inputs:
      endpoints: true
