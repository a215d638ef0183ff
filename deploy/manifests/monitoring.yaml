# Rendered from the chart and values/monitoring.yaml by ./dev manifests.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: hawser-scraper
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
metadata:
  name: hawser-scraper
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
  annotations:
    kubernetes.io/service-account.name: hawser-scraper
type: kubernetes.io/service-account-token
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hawser-scraper
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
rules:
  - {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hawser-scraper
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hawser-scraper
subjects:
  - kind: ServiceAccount
    name: hawser-scraper
    namespace: "kube-system"
---
apiVersion: v1
kind: Service
metadata:
  name: hawser
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: hawser
    app.kubernetes.io/instance: "hawser"
  ports:
    - {name: https, port: 10258, targetPort: https}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hawser
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
spec:
  groups:
  - name: cloud-controller-manager
    rules:
    - alert: CloudControllerManagerDown
      annotations:
        runbook_url: docs/troubleshooting.md#cloudcontrollermanagerdown
        summary: No replica of the cloud-controller-manager can be scraped.
      expr: absent(up{job="cloud-controller-manager"} == 1)
      for: 5m
      labels:
        severity: critical
    - alert: CloudControllerManagerNoLeader
      annotations:
        runbook_url: docs/troubleshooting.md#cloudcontrollermanagernoleader
        summary: The cloud-controller-manager runs, but no replica leads.
      expr: max(leader_election_master_status{job="cloud-controller-manager"}) == 0
      for: 5m
      labels:
        severity: critical
    - alert: CloudAPIErrorRateHigh
      annotations:
        runbook_url: docs/troubleshooting.md#cloudapierrorratehigh
        summary: Over 10% of the cloud requests of plugin {{ $labels.plugin }} fail.
      expr: |
        sum by (plugin) (rate({job="cloud-controller-manager",__name__=~"cloudprovider_.+_api_request_errors_total",code!="NOT_FOUND"}[15m]))
        /
        sum by (plugin) (rate({job="cloud-controller-manager",__name__=~"cloudprovider_.+_api_request_duration_seconds_count"}[15m]))
        > 0.1
      for: 20m
      labels:
        severity: warning
    - alert: LoadBalancerSyncFailed
      annotations:
        runbook_url: docs/troubleshooting.md#loadbalancersyncfailed
        summary: 'Load balancers that keep failing to sync: {{ $value }}.'
      expr: max(hawser_load_balancers{job="cloud-controller-manager",state="failing"})
        > 0
      for: 15m
      labels:
        severity: warning
    - alert: HawserPluginDown
      annotations:
        runbook_url: docs/troubleshooting.md#hawserplugindown
        summary: Replica {{ $labels.instance }} cannot reach plugin {{ $labels.plugin
          }}.
      expr: hawser_plugin_up{job="cloud-controller-manager"} == 0
      for: 5m
      labels:
        severity: critical
    - alert: HawserPluginBlind
      annotations:
        runbook_url: docs/troubleshooting.md#hawserpluginblind
        summary: Plugin {{ $labels.plugin }} finds none of its Nodes in the cloud.
      expr: max by (plugin) (hawser_plugin_blind{job="cloud-controller-manager"}) ==
        1
      for: 5m
      labels:
        severity: critical
    - alert: HawserNodesUninitialized
      annotations:
        runbook_url: docs/troubleshooting.md#hawsernodesuninitialized
        summary: 'Nodes that still have the uninitialized taint: {{ $value }}.'
      expr: max(hawser_nodes_uninitialized{job="cloud-controller-manager"}) > 0
      for: 15m
      labels:
        severity: warning
    - alert: HawserNodeDeletionsBlocked
      annotations:
        runbook_url: docs/troubleshooting.md#hawsernodedeletionsblocked
        summary: 'Nodes that are kept though their instances look gone: {{ $value }}.'
      expr: max(hawser_node_deletions_blocked{job="cloud-controller-manager"}) > 0
      for: 30m
      labels:
        severity: warning
    - alert: HawserPodCIDRsRunningOut
      annotations:
        runbook_url: docs/troubleshooting.md#hawserpodcidrsrunningout
        summary: Nodes hold over 90% of {{ $labels.clusterCIDR }}.
      expr: max by (clusterCIDR) (node_ipam_controller_cidrset_usage_cidrs{job="cloud-controller-manager"})
        > 0.9
      for: 15m
      labels:
        severity: warning
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: hawser
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
spec:
  jobLabel: k8s-app
  selector:
    matchLabels:
      app.kubernetes.io/name: hawser
      app.kubernetes.io/instance: "hawser"
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      interval: 30s
      authorization:
        credentials: {name: hawser-scraper, key: token}
      tlsConfig:
        insecureSkipVerify: true
