"""The plain plugin with one fault each. BROKEN has them by the case that must catch the fault."""

from conformance.broken import calls, lookups, serving, writes
from conformance.broken.registry import BROKEN

__all__ = ["BROKEN", "calls", "lookups", "serving", "writes"]
