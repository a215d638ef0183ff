# Rendered from the chart and values/openstack.yaml by ./dev manifests.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hawser
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: hawser
      app.kubernetes.io/instance: "hawser"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "hawser"
  namespace: "kube-system"
  labels:
    app.kubernetes.io/name: hawser
    app.kubernetes.io/instance: "hawser"
    k8s-app: cloud-controller-manager
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: hawser
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, watch]}
  - {apiGroups: [""], resources: [services], verbs: [list, watch]}
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
  - {apiGroups: [""], resources: [nodes], verbs: [delete]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [""], resources: [services/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - {nonResourceURLs: [/status, /metrics, /configz], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: hawser
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: hawser
subjects:
  - kind: ServiceAccount
    name: "hawser"
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hawser-lease
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: ["cloud-controller-manager"]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: hawser-client-ca
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: ["extension-apiserver-authentication"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hawser-lease
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hawser-lease
subjects:
  - kind: ServiceAccount
    name: "hawser"
    namespace: "kube-system"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: hawser-client-ca
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: hawser-client-ca
subjects:
  - kind: ServiceAccount
    name: "hawser"
    namespace: "kube-system"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hawser
  namespace: "kube-system"
  labels:
    app.kubernetes.io/instance: hawser
    app.kubernetes.io/name: hawser
    k8s-app: cloud-controller-manager
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: hawser
      app.kubernetes.io/instance: "hawser"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: hawser
        app.kubernetes.io/name: hawser
        k8s-app: cloud-controller-manager
      annotations:
        kubectl.kubernetes.io/default-container: hawser
    spec:
      serviceAccountName: "hawser"
      automountServiceAccountToken: false
      enableServiceLinks: false
      hostNetwork: true
      dnsPolicy: Default
      priorityClassName: "system-cluster-critical"
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      tolerations:
        - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
        - {key: node.kubernetes.io/not-ready, operator: Exists}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists}
        - {key: node.cilium.io/agent-not-ready, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: CriticalAddonsOnly, operator: Exists}
      volumes:
        - name: kube-api
          projected:
            defaultMode: 0440
            sources:
              - serviceAccountToken: {path: token, expirationSeconds: 3600}
              - configMap:
                  name: kube-root-ca.crt
                  items: [{key: ca.crt, path: ca.crt}]
        - name: socket-openstack
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
        - name: tmp-openstack
          emptyDir: {medium: Memory, sizeLimit: 64Mi}
        - name: config-openstack
          secret:
            secretName: "cloud-config"
            items: [{key: "cloud.conf", path: cloud-config}]
            defaultMode: 0440
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hawser
              app.kubernetes.io/instance: "hawser"
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: hawser
              app.kubernetes.io/instance: "hawser"
      containers:
        - name: hawser
          args:
            - --cloud-provider=openstack
            - --plugin=openstack=/run/hawser/openstack/plugin.sock
            - "--cluster-name=kubernetes"
            - --controllers=cloud-node,cloud-node-lifecycle,service
            - "--leader-elect-resource-name=cloud-controller-manager"
            - "--leader-elect-resource-namespace=kube-system"
            - --secure-port=10258
          ports:
            - {name: https, containerPort: 10258}
          livenessProbe:
            httpGet: {path: /livez, scheme: HTTPS, port: https, host: 127.0.0.1}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, scheme: HTTPS, port: https, host: 127.0.0.1}
            timeoutSeconds: 5
            periodSeconds: 5
          image: "localhost/hawser:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              cpu: "2"
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: kube-api, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
            - {name: socket-openstack, mountPath: /run/hawser/openstack, readOnly: true}
        - name: plugin-openstack
          image: "localhost/hawser-openstack:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - --socket=/run/hawser/plugin.sock
            - --cloud-config=/etc/hawser/config/cloud-config
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              cpu: "2"
              memory: 512Mi
            requests:
              cpu: 25m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: socket-openstack, mountPath: /run/hawser}
            - {name: tmp-openstack, mountPath: /tmp}
            - {name: config-openstack, mountPath: /etc/hawser/config, readOnly: true}
