{{- $v := .Values -}}
{{- if $v.serviceMonitor.enabled }}
{{- $scraper := printf "%s-scraper" (include "hawser.name" .) }}
---
apiVersion: v1
kind: Service
{{ include "hawser.metadata" (dict "root" .) }}
spec:
  clusterIP: None
  {{- /* A replica with a dead plugin is not ready, and its metrics are what say so. */}}
  publishNotReadyAddresses: true
  selector: {{- include "hawser.selector" . | nindent 4 }}
  ports:
    - {name: https, port: {{ int $v.serving.port }}, targetPort: https}
{{- /* Prometheus sends a token that can only read metrics, not its own, which can do far more. */}}
---
apiVersion: v1
kind: ServiceAccount
{{ include "hawser.metadata" (dict "root" . "suffix" "scraper") }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
{{ include "hawser.metadata" (dict "root" . "suffix" "scraper") }}
  annotations:
    kubernetes.io/service-account.name: {{ $scraper }}
type: kubernetes.io/service-account-token
{{- if $v.rbac.create }}
{{- $rules := "- {nonResourceURLs: [/metrics], verbs: [get]}" }}
{{- include "hawser.role" (dict "root" . "kind" "ClusterRole" "suffix" "scraper" "clusterWide" true "account" $scraper "rules" $rules) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "hawser.metadata" (dict "root" . "labels" $v.serviceMonitor.labels) }}
spec:
  jobLabel: k8s-app
  selector:
    matchLabels: {{- include "hawser.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      path: /metrics
      interval: {{ $v.serviceMonitor.interval }}
      authorization:
        credentials: {name: {{ $scraper }}, key: token}
      tlsConfig: {{- $v.serviceMonitor.tlsConfig | default (dict "insecureSkipVerify" true) | toYaml | nindent 8 }}
{{- end }}

{{- if $v.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/alerts.yaml" | fromYaml }}
{{- range $rules.groups }}
{{- range .rules }}
{{- $url := replace "docs/troubleshooting.md" $v.prometheusRule.runbookURL .annotations.runbook_url }}
{{- $_ := set .annotations "runbook_url" $url }}
{{- end }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "hawser.metadata" (dict "root" . "labels" $v.prometheusRule.labels) }}
spec: {{- toYaml $rules | nindent 2 }}
{{- end }}

{{- if $v.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" . "suffix" "dashboard" "labels" $v.dashboard.labels) }}
data:
  hawser.json: | {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}
