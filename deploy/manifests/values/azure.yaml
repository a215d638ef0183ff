# The plugin reads azure.json from a Secret that you make:
#   kubectl -n kube-system create secret generic azure-cloud-provider --from-file=cloud-config=azure.json
providers:
  azure:
    configSecret: {name: azure-cloud-provider, key: cloud-config}

# As cloud-provider-azure does, so that the Pods of a stopped VM start elsewhere.
extraArgs: [--taint-out-of-service]
