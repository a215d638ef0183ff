{{- define "hawser.name" -}}
{{- if contains "hawser" .Release.Name -}}
{{ .Release.Name }}
{{- else -}}
{{ .Release.Name }}-hawser
{{- end -}}
{{- end }}

{{- define "hawser.serviceAccount" -}}
{{ .Values.serviceAccount.name | default (include "hawser.name" .) | quote }}
{{- end }}

{{- define "hawser.selector" -}}
app.kubernetes.io/name: hawser
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "hawser.labels" -}}
{{ include "hawser.selector" . }}
k8s-app: cloud-controller-manager
{{- end }}

{{/* Takes root, and optionally suffix, labels, and either namespace or clusterWide. */}}
{{- define "hawser.metadata" -}}
metadata:
  name: {{ include "hawser.name" .root | trunc (.longest | default 253) | trimSuffix "." }}{{ with .suffix }}-{{ . }}{{ end }}
  {{- if not .clusterWide }}
  namespace: {{ .namespace | default .root.Release.Namespace | quote }}
  {{- end }}
  labels:
    {{- merge (include "hawser.labels" .root | fromYaml) (.labels | default dict) | toYaml | nindent 4 }}
{{- end }}

{{/* Takes root, the program's name, and an image whose fields may be empty. */}}
{{- define "hawser.image" -}}
{{- $all := .root.Values.image -}}
{{- $repository := .image.repository | default (printf "%s/%s" $all.registry .program) -}}
{{- $tag := .image.tag | default $all.tag | default .root.Chart.AppVersion -}}
{{- if .image.digest -}}
{{ printf "%s@%s" $repository .image.digest | quote }}
{{- else -}}
{{ printf "%s:%s" $repository $tag | quote }}
{{- end -}}
{{- end }}

{{/* The kubelet expands $(NAME) in arguments, and $$ stands for one $. */}}
{{- define "hawser.flag" -}}
{{ printf "--%s=%v" (first .) (last .) | replace "$" "$$" | quote }}
{{- end }}

{{- define "hawser.loggingFlags" -}}
{{- with .Values.logging }}
{{- if ne .format "text" }}
- --logging-format={{ .format }}
{{- end }}
{{- with int .verbosity }}
- --v={{ . }}
{{- end }}
{{- end }}
{{- end }}

{{/* The controllers that run, as the value of --controllers. */}}
{{- define "hawser.controllers" -}}
{{- $on := .Values.controllers -}}
{{- $names := list -}}
{{- if $on.node }}{{ $names = append $names "cloud-node" }}{{ end -}}
{{- if $on.nodeLifecycle }}{{ $names = append $names "cloud-node-lifecycle" }}{{ end -}}
{{- if $on.service }}{{ $names = append $names "service" }}{{ end -}}
{{- if and $on.route .Values.clusterCIDR }}{{ $names = append $names "route" }}{{ end -}}
{{- if $on.volume }}{{ $names = append $names "volume" }}{{ end -}}
{{- if $on.nodeIPAM }}{{ $names = append $names "node-ipam" }}{{ end -}}
{{ join "," $names }}
{{- end }}

{{/* The mistakes that the schema cannot express, or cannot explain. */}}
{{- define "hawser.validate" -}}
{{- $v := .Values -}}
{{- if not $v.providers -}}
{{ fail "providers: list at least one, as in --set providers.aws.plugin=aws" }}
{{- end -}}
{{- if and $v.defaultProvider (not (hasKey $v.providers $v.defaultProvider)) -}}
{{ fail (printf "defaultProvider: %q is not among the providers" $v.defaultProvider) }}
{{- end -}}
{{- if not (include "hawser.controllers" .) -}}
{{ fail "controllers: all are off" }}
{{- end -}}
{{- if and $v.controllers.nodeIPAM (eq $v.nodeIPAM.allocator "RangeAllocator") (not $v.clusterCIDR) -}}
{{ fail "controllers.nodeIPAM: the RangeAllocator needs clusterCIDR" }}
{{- end -}}
{{- if and $v.plan.only (not $v.plan.enabled) -}}
{{ fail "plan.only: with plan.enabled off, nothing would run" }}
{{- end -}}
{{- if and $v.plan.enabled (semverCompare "<1.29.0-0" .Capabilities.KubeVersion.Version) -}}
{{ fail "plan.enabled: a Job's sidecars need Kubernetes 1.29" }}
{{- end -}}
{{- if and (not $v.serviceAccount.create) (not $v.serviceAccount.name) -}}
{{ fail "serviceAccount.name: name the account that you made" }}
{{- end -}}
{{- $volumes := dict -}}
{{- range $v.volumes }}{{ $_ := set $volumes .name "the host" }}{{ end -}}
{{- range $name, $p := $v.providers -}}
{{- if and $p.config $p.configSecret -}}
{{ fail (printf "providers.%s: set config or configSecret, not both" $name) }}
{{- end -}}
{{- if and $p.image $p.image.repository (not (or $p.image.tag $p.image.digest)) -}}
{{ fail (printf "providers.%s.image: a repository needs a tag or a digest" $name) }}
{{- end -}}
{{- range $p.volumes -}}
{{- if hasKey $volumes .name -}}
{{ fail (printf "providers.%s.volumes: %q is also a volume of %s" $name .name (get $volumes .name)) }}
{{- end -}}
{{- $_ := set $volumes .name $name -}}
{{- end -}}
{{- end -}}
{{- end }}
