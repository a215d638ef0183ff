{{- include "hawser.validate" . -}}
{{- $v := .Values -}}
{{- if not $v.plan.only }}
apiVersion: apps/v1
kind: {{ $v.kind }}
{{ include "hawser.metadata" (dict "root" .) }}
spec:
  {{- if eq $v.kind "Deployment" }}
  replicas: {{ int $v.replicas }}
  {{- /* A surge Pod would find its port taken on every Node. */}}
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  {{- end }}
  selector:
    matchLabels: {{- include "hawser.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "hawser.labels" . | fromYaml) $v.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "kubectl.kubernetes.io/default-container" "hawser") $v.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "hawser.podFields" . | nindent 6 }}
      {{- if eq $v.kind "Deployment" }}
      {{- /* Nodes have no zone before they are initialised, so spreading cannot be a must. */}}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "hawser.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        {{- include "hawser.hostContainer" . | nindent 8 }}
        {{- range $name, $provider := $v.providers }}
        {{- include "hawser.pluginContainer" (dict "root" $ "name" $name "provider" $provider) | nindent 8 }}
        {{- end }}
{{- if and $v.podDisruptionBudget.enabled (eq $v.kind "Deployment") }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "hawser.metadata" (dict "root" .) }}
spec:
  maxUnavailable: 1
  {{- /* One broken plugin makes every replica unready, and that must not block a drain. */}}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "hawser.selector" . | nindent 6 }}
{{- end }}
{{- end }}
