"""Runs upstream's Go code beside ours. See README.md."""
