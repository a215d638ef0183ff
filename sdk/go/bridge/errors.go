package bridge

import (
	"errors"
	"fmt"

	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"

	"hawser/sdk/go/hawser"
)

// translate reads upstream's special errors, wrapped or not. It has no others with a meaning.
func translate(err error) error {
	if retry, ok := errors.AsType[*api.RetryError](err); ok {
		return hawser.Pending(err.Error(), retry.RetryAfter())
	}
	if errors.Is(err, cloudprovider.ImplementedElsewhere) {
		return hawser.ImplementedElsewhere(err.Error())
	}
	return err
}

func unsupported(what string) error {
	return fmt.Errorf("the provider does not support %s", what)
}
