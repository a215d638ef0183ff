{{- range $name, $provider := .Values.providers }}
{{- with $provider.config }}
---
apiVersion: v1
kind: ConfigMap
{{ include "hawser.metadata" (dict "root" $ "suffix" (printf "config-%s" $name)) }}
data: {{- dict "cloud-config" . | toYaml | nindent 2 }}
{{- end }}
{{- end }}
