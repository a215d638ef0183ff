// Command aws serves Kubernetes' own AWS provider, unmodified, as a Hawser plugin.
package main

import (
	_ "k8s.io/cloud-provider-aws/pkg/providers/v1"

	"hawser/sdk/go/bridge"
)

func main() { bridge.Main(bridge.Provider{Name: "aws"}) }
