// Command example serves a provider that knows nothing of Hawser.
package main

import (
	"hawser/sdk/go/bridge"
	_ "hawser/sdk/go/bridge/example/labcloud"
)

func main() { bridge.Main(bridge.Provider{Name: "local"}) }
