"""A simulated Alibaba Cloud account."""
