"""A plugin's whole main program."""

import argparse
import asyncio
import inspect
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from hawser_sdk import _log
from hawser_sdk._errors import InvalidInputError, PluginError
from hawser_sdk._flags import make_parser
from hawser_sdk._log import log
from hawser_sdk._options import Options
from hawser_sdk._plugin import Plugin
from hawser_sdk._server import Server
from hawser_sdk._text import one_line, redact
from hawser_sdk._version import VERSION


def main(
    name: str,
    create: Callable[[Options], Plugin],
    *,
    version: str = VERSION,
    summary: str = "",
    add_flags: Callable[[argparse.ArgumentParser], object] | None = None,
) -> NoReturn:
    """Reads the flags, serves until SIGTERM or SIGINT, drains and exits. Needs the main thread.

    The program calls itself "hawser-" and `name`. `create` reads the config and builds the plugin.
    It also runs under --check-config, so it must not use the network or write anything; that is for
    `Plugin.start`.
    """
    try:
        parser = make_parser(name, summary, version)
        if add_flags is not None:
            add_flags(parser)
        flags = parser.parse_args()
        package = getattr(create, "__module__", "__main__").partition(".")[0]
        _log.configure(flags.logging_format, flags.v, ["__main__", package])
        options = Options(flags.cloud_config, flags)
        if flags.check_config:
            for line in redact(_create(create, options).effective_settings()).splitlines():
                print(line)
        else:
            _serve_until_signal(name, version, create, options)
    except Exception as error:
        log.debug("Cannot run", exc_info=error)
        print(f"hawser-{name}: {one_line(redact(_explain(error)))}", file=sys.stderr, flush=True)
        sys.stdout.flush()
        # A gRPC server that never started can hang the interpreter's own shutdown.
        os._exit(1)
    sys.exit(0)


def _explain(error: Exception) -> str:
    return str(error) if isinstance(error, PluginError) else f"{type(error).__name__}: {error}"


def _create(create: Callable[[Options], Plugin], options: Options) -> Plugin:
    try:
        plugin = create(options)
    except (ValueError, LookupError) as error:
        # A parser's error names a line or a key, but not the file.
        if options.cloud_config:
            raise InvalidInputError(f"{options.cloud_config}: {_explain(error)}") from error
        raise
    for name in vars(Plugin):
        method = getattr(plugin, name, None)
        # A delete that nobody awaits would return at once, and be reported as done.
        if inspect.iscoroutinefunction(method) or inspect.isasyncgenfunction(method):
            raise InvalidInputError(f"{name} must not be async: methods run on threads")
    return plugin


def _serve_until_signal(
    name: str, version: str, create: Callable[[Options], Plugin], options: Options
) -> None:
    flags = options.flags
    if not flags.socket:
        raise InvalidInputError("--socket is required")

    async def listen(plugin: Plugin) -> Server:
        return Server(flags.socket, plugin, name, version)

    # The plugin's code runs between the loop's turns, so it may run a loop of its own.
    loop, signalled = asyncio.new_event_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, signalled.set)
    plugin = _create(create, options)
    server = loop.run_until_complete(listen(plugin))
    try:
        plugin.start()
        loop.run_until_complete(server.start())
    except BaseException:
        server.socket.remove()
        raise
    fields = {"plugin": name, "version": version, "socket": flags.socket}
    log.info("Serving", extra={"fields": fields})
    loop.run_until_complete(signalled.wait())
    log.info("Draining", extra={"fields": {"plugin": name}})
    if not loop.run_until_complete(server.drain(flags.drain_timeout)):
        log.warning("Exiting with a call that ignores its cancellation")
        os._exit(0)  # A normal exit would wait for its thread.
    plugin.close()
