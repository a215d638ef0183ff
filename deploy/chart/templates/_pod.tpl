{{/* The fields that the controller's Pods and the plan's share. */}}
{{- define "hawser.podFields" -}}
{{- $v := .Values -}}
serviceAccountName: {{ include "hawser.serviceAccount" . }}
automountServiceAccountToken: false
enableServiceLinks: false
hostNetwork: {{ $v.hostNetwork }}
{{- /* The cluster's DNS cannot start until Nodes are initialised. */}}
dnsPolicy: Default
{{- with $v.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
{{- with $v.image.pullSecrets }}
imagePullSecrets: {{- toYaml . | nindent 2 }}
{{- end }}
securityContext: {{- toYaml $v.podSecurityContext | nindent 2 }}
{{- with $v.nodeSelector }}
nodeSelector: {{- toYaml . | nindent 2 }}
{{- end }}
{{- if $v.affinity }}
affinity: {{- toYaml $v.affinity | nindent 2 }}
{{- else if $v.controlPlaneOnly }}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: node-role.kubernetes.io/control-plane, operator: Exists}
{{- end }}
tolerations:
  - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
  - {key: node.kubernetes.io/not-ready, operator: Exists}
  - {key: node.kubernetes.io/network-unavailable, operator: Exists}
  - {key: node.cilium.io/agent-not-ready, operator: Exists}
  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  - {key: CriticalAddonsOnly, operator: Exists}
  {{- with $v.extraTolerations }}{{ toYaml . | nindent 2 }}{{ end }}
volumes:
  {{- include "hawser.hostVolumes" . | nindent 2 }}
  {{- range $name, $provider := $v.providers }}
  {{- include "hawser.pluginVolumes" (dict "root" $ "name" $name "provider" $provider) | nindent 2 }}
  {{- end }}
{{- end }}
