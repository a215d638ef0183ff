// Command gcp serves Kubernetes' own Google Cloud provider, unmodified, as a Hawser plugin.
package main

import (
	_ "k8s.io/cloud-provider-gcp/providers/gce"

	"hawser/sdk/go/bridge"
)

func main() { bridge.Main(bridge.Provider{Name: "gce"}) }
