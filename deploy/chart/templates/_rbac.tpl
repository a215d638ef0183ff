{{/* Binds an account, by default the host's, to the role of the same name.
Takes kind, and the arguments of hawser.metadata. */}}
{{- define "hawser.binding" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
{{ include "hawser.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ include "hawser.name" .root }}{{ with .suffix }}-{{ . }}{{ end }}
subjects:
  - kind: ServiceAccount
    name: {{ .account | default (include "hawser.serviceAccount" .root) }}
    namespace: {{ quote .root.Release.Namespace }}
{{- end }}

{{/* A role, with its binding. Takes rules, and the arguments of hawser.binding. */}}
{{- define "hawser.role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
{{ include "hawser.metadata" . }}
rules: {{- .rules | trim | nindent 2 }}
---
{{ include "hawser.binding" . }}
{{- end }}

{{- define "hawser.clusterRules" -}}
{{- $v := .Values -}}
{{- $on := $v.controllers -}}
{{- $endpoints := false -}}
{{- $gates := false -}}
{{- if $on.service -}}
{{- range $v.providers -}}
{{- with .inputs -}}
{{- $endpoints = or $endpoints .endpoints .readinessGates -}}
{{- $gates = or $gates .readinessGates -}}
{{- end -}}
{{- end -}}
{{- end -}}
- {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
{{- if $on.service }}
- {apiGroups: [""], resources: [services], verbs: [list, watch]}
{{- end }}
{{- if $endpoints }}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
{{- end }}
{{- if $gates }}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
{{- end }}
{{- if $on.volume }}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [list, watch]}
{{- end }}
{{- if not $v.plan.only }}
{{- if or $on.node $on.nodeLifecycle $on.nodeIPAM }}
- {apiGroups: [""], resources: [nodes], verbs: [patch]}
{{- end }}
{{- if $on.nodeLifecycle }}
- {apiGroups: [""], resources: [nodes], verbs: [delete]}
{{- end }}
{{- if or $on.node $on.nodeIPAM (and $on.route $v.clusterCIDR) }}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
{{- end }}
{{- if $on.service }}
- {apiGroups: [""], resources: [services/status], verbs: [patch]}
{{- end }}
{{- if $gates }}
- {apiGroups: [""], resources: [pods/status], verbs: [patch]}
{{- end }}
{{- if $on.volume }}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [patch]}
{{- end }}
- {apiGroups: [""], resources: [events], verbs: [create, patch]}
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
{{- /* hawserctl, run in the Pod, asks its own host. */}}
- {nonResourceURLs: [/status, /metrics, /configz], verbs: [get]}
{{- end }}
{{- with $v.rbac.extraRules }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end }}

{{/* These take a name. RBAC cannot limit a create to one. */}}

{{- define "hawser.leaseRules" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ quote .name }}]
  verbs: [get, watch, update]
{{- end }}

{{- define "hawser.configMapRules" -}}
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ quote .name }}]
  verbs: [get]
{{- if .create }}
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
{{- end }}
{{- end }}
