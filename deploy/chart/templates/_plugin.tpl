{{/* Both templates take root, name and provider. Folders are mounted whole, since the kubelet never
updates a subPath. */}}

{{- define "hawser.pluginContainer" -}}
{{- $v := .root.Values -}}
{{- $p := .provider -}}
{{- $image := $p.image | default dict -}}
{{- $program := printf "hawser-%s" ($p.plugin | default .name) -}}
- name: plugin-{{ .name }}
  image: {{ include "hawser.image" (dict "root" .root "program" $program "image" $image) }}
  imagePullPolicy: {{ $v.image.pullPolicy }}
  {{- with $p.command }}
  command: {{- toYaml . | nindent 4 }}
  {{- end }}
  args:
    - --socket=/run/hawser/plugin.sock
    {{- if or $p.config $p.configSecret }}
    - --cloud-config=/etc/hawser/config/cloud-config
    {{- end }}
    {{- /* Someone else's plugin need not know these flags. */}}
    {{- if not $image.repository }}
    {{- with include "hawser.loggingFlags" .root | trim }}{{ . | nindent 4 }}{{ end }}
    {{- end }}
    {{- with $p.args }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with $p.env }}
  env: {{- toYaml . | nindent 4 }}
  {{- end }}
  terminationMessagePolicy: FallbackToLogsOnError
  resources: {{- mergeOverwrite (deepCopy $v.pluginResources) ($p.resources | default dict) | toYaml | nindent 4 }}
  securityContext: {{- mergeOverwrite (deepCopy $v.securityContext) ($p.securityContext | default dict) | toYaml | nindent 4 }}
  volumeMounts:
    - {name: socket-{{ .name }}, mountPath: /run/hawser}
    - {name: tmp-{{ .name }}, mountPath: /tmp}
    {{- if or $p.config $p.configSecret }}
    - {name: config-{{ .name }}, mountPath: /etc/hawser/config, readOnly: true}
    {{- end }}
    {{- if $p.credentialsSecret }}
    - {name: credentials-{{ .name }}, mountPath: /etc/hawser/credentials, readOnly: true}
    {{- end }}
    {{- if $p.identityToken }}
    - {name: identity-{{ .name }}, mountPath: /var/run/secrets/hawser, readOnly: true}
    {{- end }}
    {{- with $p.volumeMounts }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}

{{- define "hawser.pluginVolumes" -}}
{{- $p := .provider -}}
- name: socket-{{ .name }}
  emptyDir: {medium: Memory, sizeLimit: 1Mi}
- name: tmp-{{ .name }}
  emptyDir: {medium: Memory, sizeLimit: 64Mi}
{{- if $p.config }}
- name: config-{{ .name }}
  configMap: {name: {{ include "hawser.name" .root }}-config-{{ .name }}}
{{- else if $p.configSecret }}
- name: config-{{ .name }}
  secret:
    secretName: {{ quote $p.configSecret.name }}
    items: [{key: {{ quote $p.configSecret.key }}, path: cloud-config}]
    defaultMode: 0440
{{- end }}
{{- if $p.credentialsSecret }}
- name: credentials-{{ .name }}
  secret: {secretName: {{ quote $p.credentialsSecret }}, defaultMode: 0440}
{{- end }}
{{- if $p.identityToken }}
- name: identity-{{ .name }}
  projected:
    defaultMode: 0440
    sources:
      - serviceAccountToken:
          path: token
          audience: {{ quote $p.identityToken.audience }}
          expirationSeconds: {{ $p.identityToken.expirationSeconds | default 3600 | int }}
{{- end }}
{{- with $p.volumes }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end }}
