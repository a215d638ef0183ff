"""cloud-provider-azure behind the bridge."""
