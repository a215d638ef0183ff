"""Lets a cloud's tests write its annotations without their prefix."""

from collections.abc import Mapping


def with_prefix(prefix: str, annotations: Mapping[str, str]) -> dict[str, str]:
    """Puts `prefix` before each key that has none."""
    return {key if "/" in key else prefix + key: value for key, value in annotations.items()}
