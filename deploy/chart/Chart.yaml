apiVersion: v2
name: hawser
description: A Kubernetes cloud-controller-manager with one plugin for each cloud
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0"
