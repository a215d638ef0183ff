"""Write a Hawser cloud plugin: subclass `Plugin`, and hand it to `main`."""

from hawser_sdk import pb
from hawser_sdk._context import Context
from hawser_sdk._errors import (
    DeniedError,
    ImplementedElsewhere,
    InvalidInputError,
    Pending,
    PluginError,
    ThrottledError,
    TransientError,
)
from hawser_sdk._main import main
from hawser_sdk._options import Options
from hawser_sdk._plugin import Plugin
from hawser_sdk._service import default_load_balancer_name, source_ranges
from hawser_sdk._text import register_secret
from hawser_sdk._version import VERSION

__version__ = VERSION

__all__ = [
    "Context",
    "DeniedError",
    "ImplementedElsewhere",
    "InvalidInputError",
    "Options",
    "Pending",
    "Plugin",
    "PluginError",
    "ThrottledError",
    "TransientError",
    "default_load_balancer_name",
    "main",
    "pb",
    "register_secret",
    "source_ranges",
]
