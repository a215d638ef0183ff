{{- $v := .Values -}}
{{- if $v.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "hawser.serviceAccount" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "hawser.labels" . | nindent 4 }}
  {{- with $v.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
automountServiceAccountToken: false
{{- end }}

{{- if $v.rbac.create }}
{{- $rules := include "hawser.clusterRules" . }}
{{- include "hawser.role" (dict "root" . "kind" "ClusterRole" "clusterWide" true "rules" $rules) }}

{{- if not $v.plan.only }}
{{- $rules = include "hawser.leaseRules" $v.leaderElection }}
{{- include "hawser.role" (dict "root" $ "kind" "Role" "suffix" "lease" "namespace" $v.leaderElection.namespace "rules" $rules) }}
{{- $rules = include "hawser.configMapRules" (dict "name" "extension-apiserver-authentication") }}
{{- include "hawser.role" (dict "root" $ "kind" "Role" "suffix" "client-ca" "namespace" "kube-system" "rules" $rules) }}
{{- end }}

{{- range $name, $provider := $v.providers }}
{{- $inputs := $provider.inputs | default dict }}
{{- with and (not $v.plan.only) $inputs.predecessorLease }}
{{- $rules = include "hawser.leaseRules" . }}
{{- include "hawser.role" (dict "root" $ "kind" "Role" "suffix" (printf "lease-%s" $name) "namespace" .namespace "rules" $rules) }}
{{- end }}
{{- range $inputs.configMaps }}
{{- $rules = include "hawser.configMapRules" (dict "name" .name "create" (and .create (not $v.plan.only))) }}
{{- include "hawser.role" (dict "root" $ "kind" "Role" "suffix" (printf "input-%s-%s" $name .name) "namespace" .namespace "rules" $rules) }}
{{- end }}
{{- end }}
{{- end }}
