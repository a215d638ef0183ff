"""A controller manager built on k8s.io/cloud-provider."""
