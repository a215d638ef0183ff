# For `promtool test rules`. The rule file is put beside this one.
rule_files: [alerts.yaml]
evaluation_interval: 1m
tests:
  - name: down only once no replica has answered for a while
    interval: 1m
    input_series:
      - {series: 'up{job="cloud-controller-manager",instance="a"}', values: 0x40}
      - {series: 'up{job="cloud-controller-manager",instance="b"}', values: 1x10 0x3 1x5 0x20}
      - {series: 'up{job="other"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 10m, alertname: CloudControllerManagerDown}
      - {eval_time: 14m, alertname: CloudControllerManagerDown}
      - eval_time: 30m
        alertname: CloudControllerManagerDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of the cloud-controller-manager can be scraped.
              runbook_url: docs/troubleshooting.md#cloudcontrollermanagerdown

  - name: a standby or a handover is not a missing leader
    interval: 1m
    input_series:
      - series: leader_election_master_status{job="cloud-controller-manager",instance="a"}
        values: 1x10 0x30
      - series: leader_election_master_status{job="cloud-controller-manager",instance="b"}
        values: 0x12 1x7 0x20
      - {series: 'leader_election_master_status{job="kube-scheduler"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 10m, alertname: CloudControllerManagerNoLeader}
      - {eval_time: 12m, alertname: CloudControllerManagerNoLeader}
      - eval_time: 30m
        alertname: CloudControllerManagerNoLeader
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: The cloud-controller-manager runs, but no replica leads.
              runbook_url: docs/troubleshooting.md#cloudcontrollermanagernoleader

  - name: each plugin's errors are weighed against its own requests
    interval: 1m
    input_series:
      - series: cloudprovider_aws_api_request_errors_total{job="cloud-controller-manager",plugin="east"}
        values: 0x30 0+5x50
      - series: cloudprovider_aws_api_request_duration_seconds_count{job="cloud-controller-manager",plugin="east"}
        values: 0+10x80
      - series: cloudprovider_gce_api_request_errors_total{job="cloud-controller-manager",plugin="gcp"}
        values: 0+5x80
      - series: cloudprovider_gce_api_request_duration_seconds_count{job="cloud-controller-manager",plugin="gcp"}
        values: 0+1000x80
      - series: cloudprovider_gce_api_request_errors_total{job="cloud-controller-manager",plugin="gcp",code="NOT_FOUND"}
        values: 0+500x80
      # One failure in an idle cluster.
      - series: cloudprovider_aws_api_request_errors_total{job="cloud-controller-manager",plugin="west"}
        values: 0x10 1x70
      - series: cloudprovider_aws_api_request_duration_seconds_count{job="cloud-controller-manager",plugin="west"}
        values: 0x10 1x70
    alert_rule_test:
      - {eval_time: 24m, alertname: CloudAPIErrorRateHigh}
      - {eval_time: 32m, alertname: CloudAPIErrorRateHigh}
      - eval_time: 70m
        alertname: CloudAPIErrorRateHigh
        exp_alerts:
          - exp_labels: {severity: warning, plugin: east}
            exp_annotations:
              summary: Over 10% of the cloud requests of plugin east fail.
              runbook_url: docs/troubleshooting.md#cloudapierrorratehigh

  - name: pending is not failing
    interval: 1m
    input_series:
      - series: hawser_load_balancers{job="cloud-controller-manager",state="pending"}
        values: 3x60
      - series: hawser_load_balancers{job="cloud-controller-manager",state="failing"}
        values: 0x20 1x3 0x5 2x30
    alert_rule_test:
      - {eval_time: 24m, alertname: LoadBalancerSyncFailed}
      - eval_time: 50m
        alertname: LoadBalancerSyncFailed
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Load balancers that keep failing to sync: 2."
              runbook_url: docs/troubleshooting.md#loadbalancersyncfailed

  - name: a plugin that restarts is not down, and one that is blind for a moment is not blind
    interval: 1m
    input_series:
      - series: hawser_plugin_up{job="cloud-controller-manager",instance="a",plugin="aws"}
        values: 1x10 0 1x8 0x20
      - series: hawser_plugin_up{job="cloud-controller-manager",instance="a",plugin="local"}
        values: 1x40
      - series: hawser_plugin_blind{job="cloud-controller-manager",instance="a",plugin="local"}
        values: 0x10 1 0x8 1x20
    alert_rule_test:
      - {eval_time: 11m, alertname: HawserPluginDown}
      - {eval_time: 11m, alertname: HawserPluginBlind}
      - eval_time: 30m
        alertname: HawserPluginDown
        exp_alerts:
          - exp_labels: {severity: critical, job: cloud-controller-manager, instance: a, plugin: aws}
            exp_annotations:
              summary: Replica a cannot reach plugin aws.
              runbook_url: docs/troubleshooting.md#hawserplugindown
      - eval_time: 30m
        alertname: HawserPluginBlind
        exp_alerts:
          - exp_labels: {severity: critical, plugin: local}
            exp_annotations:
              summary: Plugin local finds none of its Nodes in the cloud.
              runbook_url: docs/troubleshooting.md#hawserpluginblind

  - name: a scale-up or a scale-down is not a stuck Node
    interval: 1m
    input_series:
      - {series: 'hawser_nodes_uninitialized{job="cloud-controller-manager"}', values: 50x2 0x20 1x60}
      - {series: 'hawser_node_deletions_blocked{job="cloud-controller-manager"}', values: 4x9 0x20 3x60}
    alert_rule_test:
      - {eval_time: 2m, alertname: HawserNodesUninitialized}
      - {eval_time: 20m, alertname: HawserNodesUninitialized}
      - {eval_time: 9m, alertname: HawserNodeDeletionsBlocked}
      - eval_time: 45m
        alertname: HawserNodesUninitialized
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Nodes that still have the uninitialized taint: 1."
              runbook_url: docs/troubleshooting.md#hawsernodesuninitialized
      - eval_time: 70m
        alertname: HawserNodeDeletionsBlocked
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: "Nodes that are kept though their instances look gone: 3."
              runbook_url: docs/troubleshooting.md#hawsernodedeletionsblocked

  - name: each range is judged alone
    interval: 1m
    input_series:
      - series: node_ipam_controller_cidrset_usage_cidrs{job="cloud-controller-manager",clusterCIDR="10.0.0.0/16"}
        values: 0.5x20 0.95x30
      - series: node_ipam_controller_cidrset_usage_cidrs{job="cloud-controller-manager",clusterCIDR="fd00::/48"}
        values: 0.01x50
    alert_rule_test:
      - {eval_time: 20m, alertname: HawserPodCIDRsRunningOut}
      - eval_time: 45m
        alertname: HawserPodCIDRsRunningOut
        exp_alerts:
          - exp_labels: {severity: warning, clusterCIDR: 10.0.0.0/16}
            exp_annotations:
              summary: Nodes hold over 90% of 10.0.0.0/16.
              runbook_url: docs/troubleshooting.md#hawserpodcidrsrunningout
