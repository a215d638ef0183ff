{{- $v := .Values -}}
{{- if $v.plan.enabled }}
apiVersion: batch/v1
kind: Job
{{- /* A Job cannot be changed, so each revision has its own. Its name may have 63 characters. */}}
{{ include "hawser.metadata" (dict "root" . "longest" 50 "suffix" (printf "plan-%d" .Release.Revision)) }}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ int $v.plan.timeoutSeconds }}
  template:
    metadata:
      {{- /* The controller's labels would put this Pod in its Service and its disruption budget. */}}
      {{- $labels := dict "app.kubernetes.io/name" "hawser-plan" "app.kubernetes.io/instance" .Release.Name }}
      labels: {{- merge $labels $v.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "kubectl.kubernetes.io/default-container" "plan") $v.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "hawser.podFields" . | nindent 6 }}
      restartPolicy: Never
      {{- /* Sidecars of this kind end when the plan does. */}}
      initContainers:
        {{- range $name, $provider := $v.providers }}
        {{- include "hawser.pluginContainer" (dict "root" $ "name" $name "provider" $provider) | nindent 8 }}
          restartPolicy: Always
        {{- end }}
      containers:
        - name: plan
          command: [/usr/local/bin/hawserctl]
          args:
            - plan
            - --plugin-wait=2m
            {{- include "hawser.workFlags" . | trim | nindent 12 }}
            {{- with concat $v.extraArgs $v.plan.args }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- include "hawser.hostFields" . | nindent 10 }}
{{- end }}
