"""A simulated Azure: Resource Manager, its tokens, and a subscription with a small cluster."""
