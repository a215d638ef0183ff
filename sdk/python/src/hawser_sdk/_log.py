"""Formats the `logging` module's records as the host does: klog's text, or Kubernetes' JSON."""

import contextlib
import json
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar

from hawser_sdk._text import one_line, redact

_DEBUG_VERBOSITY = 4

log = logging.getLogger("hawser_sdk")
_fields: ContextVar[Mapping[str, str]] = ContextVar("hawser_sdk.log_fields")


@contextlib.contextmanager
def log_fields(fields: Mapping[str, str]) -> Iterator[None]:
    """Adds fields to every line that this thread or task logs inside the block."""
    token = _fields.set(fields)
    try:
        yield
    finally:
        _fields.reset(token)


class _TextFormatter(logging.Formatter):
    def fields(self, record: logging.LogRecord) -> dict[str, str]:
        own = getattr(record, "fields", None)
        fields = {**_fields.get({}), **(own if isinstance(own, Mapping) else {})}
        if record.exc_info:
            fields["err"] = self.formatException(record.exc_info)
        return {str(key): redact(str(value)) for key, value in fields.items()}

    def format(self, record: logging.LogRecord) -> str:
        letter = "IWE"[(record.levelno >= logging.WARNING) + (record.levelno >= logging.ERROR)]
        when = time.strftime("%m%d %H:%M:%S", time.localtime(record.created))
        words = [
            f"{letter}{when}.{int(record.created % 1 * 1e6):06d} {record.process:7d}",
            f"{record.filename}:{record.lineno}]",
            redact(record.getMessage()),
        ]
        for key, value in self.fields(record).items():
            words.append(f"{key}={json.dumps(value, ensure_ascii=False)}")
        return one_line(" ".join(words))


class _JsonFormatter(_TextFormatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "ts": round(record.created * 1000, 3),
            "caller": f"{record.filename}:{record.lineno}",
            "msg": redact(record.getMessage()),
        }
        if record.levelno < logging.ERROR:
            entry["v"] = 0 if record.levelno >= logging.INFO else _DEBUG_VERBOSITY
        if record.levelno >= logging.WARNING:
            entry["level"] = "error" if record.levelno >= logging.ERROR else "warning"
        for key, value in self.fields(record).items():
            entry.setdefault(key, value)
        return json.dumps(entry, separators=(",", ":"))


def configure(log_format: str, verbosity: int, own_loggers: Iterable[str]) -> None:
    """Sends all records to standard error. Only `own_loggers` ever log at DEBUG."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter() if log_format == "json" else _TextFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    logging.captureWarnings(True)
    if verbosity >= _DEBUG_VERBOSITY:
        # Not the root logger: at this level, clouds' client libraries print their credentials.
        for name in (log.name, *own_loggers):
            logging.getLogger(name).setLevel(logging.DEBUG)
