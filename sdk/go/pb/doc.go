// Package pb holds the plugin protocol's messages and gRPC stubs, generated from proto/.
package pb
