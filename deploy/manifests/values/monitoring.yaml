# Only the monitoring objects are rendered from these values. They fit any provider.
providers:
  local: {}
serviceMonitor: {enabled: true}
prometheusRule: {enabled: true}
