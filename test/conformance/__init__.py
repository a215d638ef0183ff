"""Runs hawser-conformance from pytest, and tests it. Other suites import `conformance.run`."""
