# A Prometheus rule file. It expects the scrape job to be called cloud-controller-manager.
groups:
  - name: cloud-controller-manager
    rules:
      - alert: CloudControllerManagerDown
        expr: absent(up{job="cloud-controller-manager"} == 1)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: No replica of the cloud-controller-manager can be scraped.
          runbook_url: docs/troubleshooting.md#cloudcontrollermanagerdown
      - alert: CloudControllerManagerNoLeader
        expr: max(leader_election_master_status{job="cloud-controller-manager"}) == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The cloud-controller-manager runs, but no replica leads.
          runbook_url: docs/troubleshooting.md#cloudcontrollermanagernoleader
      - alert: CloudAPIErrorRateHigh
        # A quiet cluster calls its cloud minutes apart, hence the long window. "Not found" is an answer.
        expr: |
          sum by (plugin) (rate({job="cloud-controller-manager",__name__=~"cloudprovider_.+_api_request_errors_total",code!="NOT_FOUND"}[15m]))
          /
          sum by (plugin) (rate({job="cloud-controller-manager",__name__=~"cloudprovider_.+_api_request_duration_seconds_count"}[15m]))
          > 0.1
        for: 20m
        labels:
          severity: warning
        annotations:
          summary: Over 10% of the cloud requests of plugin {{ $labels.plugin }} fail.
          runbook_url: docs/troubleshooting.md#cloudapierrorratehigh
      - alert: LoadBalancerSyncFailed
        expr: max(hawser_load_balancers{job="cloud-controller-manager",state="failing"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Load balancers that keep failing to sync: {{ $value }}."
          runbook_url: docs/troubleshooting.md#loadbalancersyncfailed
      - alert: HawserPluginDown
        expr: hawser_plugin_up{job="cloud-controller-manager"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Replica {{ $labels.instance }} cannot reach plugin {{ $labels.plugin }}.
          runbook_url: docs/troubleshooting.md#hawserplugindown
      - alert: HawserPluginBlind
        expr: max by (plugin) (hawser_plugin_blind{job="cloud-controller-manager"}) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Plugin {{ $labels.plugin }} finds none of its Nodes in the cloud.
          runbook_url: docs/troubleshooting.md#hawserpluginblind
      - alert: HawserNodesUninitialized
        expr: max(hawser_nodes_uninitialized{job="cloud-controller-manager"}) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Nodes that still have the uninitialized taint: {{ $value }}."
          runbook_url: docs/troubleshooting.md#hawsernodesuninitialized
      - alert: HawserNodeDeletionsBlocked
        expr: max(hawser_node_deletions_blocked{job="cloud-controller-manager"}) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Nodes that are kept though their instances look gone: {{ $value }}."
          runbook_url: docs/troubleshooting.md#hawsernodedeletionsblocked
      - alert: HawserPodCIDRsRunningOut
        expr: max by (clusterCIDR) (node_ipam_controller_cidrset_usage_cidrs{job="cloud-controller-manager"}) > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Nodes hold over 90% of {{ $labels.clusterCIDR }}.
          runbook_url: docs/troubleshooting.md#hawserpodcidrsrunningout
