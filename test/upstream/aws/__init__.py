"""cloud-provider-aws behind the bridge."""
