"""Simulated clouds, and the tools that test a plugin against one. See README.md."""
