# List your machines under `instances`. Load balancers and routes are off, since the Pod keeps no
# state.
providers:
  local:
    config: |
      stateFile: /tmp/state.json
      instances: []
