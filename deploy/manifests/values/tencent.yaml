# The Secret holds the config, with your region and VPC:
#
#   kubectl -n kube-system create secret generic hawser-tencent --from-file=config.json
providers:
  tencent:
    configSecret: {name: hawser-tencent, key: config.json}
    inputs:
      endpoints: true
