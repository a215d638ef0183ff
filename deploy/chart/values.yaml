# One sidecar for each entry. The key is the name under which the plugin is attached: it appears in
# labels and metrics, and on Nodes and Services, so it should never change. Every field is optional.
#
# deploy/manifests/values has a starting point for each of Hawser's own plugins.
#
#   providers:
#     aws:
#       plugin: aws            # Picks the image hawser-PLUGIN. The default is the key.
#       image: {}              # Or any other image: repository, tag, digest.
#       command: []            # In place of the image's entry point.
#       args: []               # After --socket and --cloud-config.
#       env: []
#       config: ""             # The text of --cloud-config, kept in a ConfigMap...
#       configSecret: {name: cloud-config, key: cloud.conf}    # ...or a key of your own Secret.
#       credentialsSecret: ""  # Your Secret, as the folder /etc/hawser/credentials.
#       identityToken:         # A token for the cloud, as /var/run/secrets/hawser/token.
#         audience: sts.amazonaws.com
#       inputs:                # What the plugin asks of the cluster. The host gets these rights.
#         endpoints: false     # Read EndpointSlices, to send traffic straight to Pods.
#         readinessGates: false    # Also read Pods, and set their readiness gates.
#         configMaps: [{namespace: kube-system, name: cluster-id, create: false}]
#         predecessorLease: {namespace: kube-system, name: old-controller}
#       volumes: []
#       volumeMounts: []
#       resources: {}          # Merged over pluginResources.
#       securityContext: {}    # Merged over securityContext.
providers: {}

# Serves the Services that name no provider. With one provider, that one is the default.
defaultProvider: ""

# Plugins name and find cloud resources by it. Keep the value that your last controller had.
clusterName: kubernetes

# The Pods' range, or one of each family with a comma between.
clusterCIDR: ""

# The host's RBAC follows these.
controllers:
  node: true
  nodeLifecycle: true
  service: true
  # Runs only if clusterCIDR is set.
  route: true
  # Labels PersistentVolumes with their zone and region.
  volume: false
  # Gives Nodes their pod CIDRs. Turn kube-controller-manager's allocator off first.
  nodeIPAM: false

# For controllers.nodeIPAM.
nodeIPAM:
  # RangeAllocator divides clusterCIDR. CloudAllocator asks the plugin.
  allocator: RangeAllocator
  maskSizeIPv4: 24
  maskSizeIPv6: 64
  # The Services' ranges, which no Node is given.
  serviceCIDR: ""

# A Job that prints what Hawser would change, and changes nothing. It runs at each install and
# upgrade, and needs Kubernetes 1.29.
plan:
  enabled: false
  # Leaves the controller itself out, and every right to write. Set on a release that runs the
  # controller, it stops it.
  only: false
  # For hawserctl, after the host's flags. Without --exit-zero, the Job fails if there are changes.
  args: [--exit-zero]
  timeoutSeconds: 900

leaderElection:
  name: cloud-controller-manager
  namespace: kube-system

# These two apply to the host and to Hawser's own plugins.
logging:
  format: text
  verbosity: 0

# For the host's container.
extraArgs: []
env: []
volumes: []
volumeMounts: []

# Where the host reaches the API server, if the `kubernetes` Service does not work until Nodes are
# initialised.
apiServer:
  host: ""
  port: 6443

serving:
  port: 10258
  # A Secret with tls.crt and tls.key. Without one, the host makes a self-signed certificate.
  tlsSecret: ""

image:
  # Holds the images hawser and hawser-PLUGIN.
  registry: localhost
  # The whole name of the host's image, in place of REGISTRY/hawser.
  repository: ""
  # The default is the chart's appVersion.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Deployment or DaemonSet.
kind: Deployment
# The Node's network carries one replica, so have no more than there are Nodes to run them.
replicas: 2
controlPlaneOnly: true
# A Pod on the Node's network starts before there is a network plugin.
hostNetwork: true
priorityClassName: system-cluster-critical
nodeSelector: {}
# In place of the chart's own, which applies controlPlaneOnly.
affinity: {}
# Beside those for a cluster that is not yet initialised.
extraTolerations: []
podLabels: {}
podAnnotations: {}
podDisruptionBudget:
  enabled: true

# The requests cover 5,000 Nodes and 200 load balancers; see docs/performance.md.
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {cpu: "2", memory: 256Mi}
pluginResources:
  requests: {cpu: 25m, memory: 64Mi}
  limits: {cpu: "2", memory: 512Mi}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  # The group through which the host reaches the socket of a plugin that runs as another user.
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

serviceAccount:
  create: true
  # The default is the release's name.
  name: ""
  annotations: {}

rbac:
  create: true
  # More cluster-wide rules for the host.
  extraRules: []

# These two need the Prometheus Operator's resource definitions.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  # In place of insecureSkipVerify, which a self-signed certificate needs.
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}
  # Where your operators can read docs/troubleshooting.md.
  runbookURL: docs/troubleshooting.md

# A ConfigMap, for Grafana's sidecar to find by its labels.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
