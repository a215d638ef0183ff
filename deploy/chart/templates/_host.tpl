{{/* The flags that say what to do, which the host and the plan share. */}}
{{- define "hawser.workFlags" -}}
{{- $v := .Values -}}
{{- $default := $v.defaultProvider -}}
{{- if eq (len $v.providers) 1 }}{{ $default = first (keys $v.providers) }}{{ end -}}
{{- with $default }}
- --cloud-provider={{ . }}
{{- end }}
{{- range $name, $_ := $v.providers }}
- --plugin={{ $name }}=/run/hawser/{{ $name }}/plugin.sock
{{- end }}
- {{ include "hawser.flag" (list "cluster-name" $v.clusterName) }}
- --controllers={{ include "hawser.controllers" . }}
{{- with $v.clusterCIDR }}
- {{ include "hawser.flag" (list "cluster-cidr" .) }}
{{- end }}
{{- if $v.controllers.nodeIPAM }}
- --cidr-allocator-type={{ $v.nodeIPAM.allocator }}
{{- if contains "." $v.clusterCIDR }}
- --node-cidr-mask-size-ipv4={{ int $v.nodeIPAM.maskSizeIPv4 }}
{{- end }}
{{- if contains ":" $v.clusterCIDR }}
- --node-cidr-mask-size-ipv6={{ int $v.nodeIPAM.maskSizeIPv6 }}
{{- end }}
{{- with $v.nodeIPAM.serviceCIDR }}
- {{ include "hawser.flag" (list "service-cluster-ip-range" .) }}
{{- end }}
{{- end }}
- {{ include "hawser.flag" (list "leader-elect-resource-name" $v.leaderElection.name) }}
- {{ include "hawser.flag" (list "leader-elect-resource-namespace" $v.leaderElection.namespace) }}
{{- include "hawser.loggingFlags" . }}
{{- end }}

{{/* The fields that the host's container and the plan's share. */}}
{{- define "hawser.hostFields" -}}
{{- $v := .Values -}}
image: {{ include "hawser.image" (dict "root" . "program" "hawser" "image" $v.image) }}
imagePullPolicy: {{ $v.image.pullPolicy }}
{{- if or $v.apiServer.host $v.env }}
env:
  {{- with $v.apiServer.host }}
  - {name: KUBERNETES_SERVICE_HOST, value: {{ quote . }}}
  - {name: KUBERNETES_SERVICE_PORT, value: {{ int $v.apiServer.port | quote }}}
  {{- end }}
  {{- with $v.env }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}
terminationMessagePolicy: FallbackToLogsOnError
resources: {{- toYaml $v.resources | nindent 2 }}
securityContext: {{- toYaml $v.securityContext | nindent 2 }}
volumeMounts:
  - {name: kube-api, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  {{- range $name, $_ := $v.providers }}
  - {name: socket-{{ $name }}, mountPath: /run/hawser/{{ $name }}, readOnly: true}
  {{- end }}
  {{- if $v.serving.tlsSecret }}
  - {name: tls, mountPath: /etc/hawser/tls, readOnly: true}
  {{- end }}
  {{- with $v.volumeMounts }}{{ toYaml . | nindent 2 }}{{ end }}
{{- end }}

{{- define "hawser.hostContainer" -}}
{{- $v := .Values -}}
- name: hawser
  args:
    {{- include "hawser.workFlags" . | trim | nindent 4 }}
    - --secure-port={{ int $v.serving.port }}
    {{- if $v.serving.tlsSecret }}
    - --tls-cert-file=/etc/hawser/tls/tls.crt
    - --tls-private-key-file=/etc/hawser/tls/tls.key
    {{- end }}
    {{- with $v.extraArgs }}{{ toYaml . | nindent 4 }}{{ end }}
  ports:
    - {name: https, containerPort: {{ int $v.serving.port }}}
  {{- /* A Pod on the Node's network has no address until its Node is initialised. */}}
  {{- $target := printf "scheme: HTTPS, port: https%s" (ternary ", host: 127.0.0.1" "" $v.hostNetwork) }}
  livenessProbe:
    httpGet: {path: /livez, {{ $target }}}
    timeoutSeconds: 5
    failureThreshold: 6
  readinessProbe:
    httpGet: {path: /readyz, {{ $target }}}
    timeoutSeconds: 5
    periodSeconds: 5
  {{- include "hawser.hostFields" . | nindent 2 }}
{{- end }}

{{/* What the API server would mount in every container, for the host alone. */}}
{{- define "hawser.hostVolumes" -}}
- name: kube-api
  projected:
    defaultMode: 0440
    sources:
      - serviceAccountToken: {path: token, expirationSeconds: 3600}
      - configMap:
          name: kube-root-ca.crt
          items: [{key: ca.crt, path: ca.crt}]
{{- with .Values.serving.tlsSecret }}
- name: tls
  secret: {secretName: {{ quote . }}, defaultMode: 0440}
{{- end }}
{{- with .Values.volumes }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end }}
