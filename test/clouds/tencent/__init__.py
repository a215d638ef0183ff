"""A simulated Tencent Cloud, on API 3.0."""
