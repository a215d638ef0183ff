"""cloud-provider-gcp behind the bridge."""
