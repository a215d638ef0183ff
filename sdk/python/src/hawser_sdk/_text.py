"""Makes text fit to leave the process."""

import threading

_SHORTEST_SECRET = 6
_SECRETS_KEPT = 256

_lock = threading.Lock()
_secrets: tuple[str, ...] = ()  # Replaced whole, so that readers need no lock.


def register_secret(secret: str) -> None:
    """Keeps a value out of logs, results and --check-config. Call it wherever one is read.

    It is a safety net, and no licence to put a secret in a message. Values under six characters are
    ignored, and only the 256 most recently registered are kept.
    """
    global _secrets  # noqa: PLW0603
    if len(secret) >= _SHORTEST_SECRET:
        with _lock:
            _secrets = (*(other for other in _secrets if other != secret), secret)[-_SECRETS_KEPT:]


def redact(text: str) -> str:
    # All are found before any is replaced, so that one secret inside another leaves no remnant.
    found = []
    for secret in _secrets:
        start = -1
        while (start := text.find(secret, start + 1)) >= 0:
            found.append((start, start + len(secret)))
    parts, done = [], 0
    for start, end in sorted(found):
        if start >= done:
            parts += [text[done:start], "[redacted]"]
        done = max(done, end)
    return "".join([*parts, text[done:]])


def outgoing(text: str, max_bytes: int = 8192) -> str:
    """Returns the text redacted, with no lone surrogate, and cut between two characters."""
    encoded = redact(text).encode(errors="backslashreplace")
    if len(encoded) <= max_bytes:
        return encoded.decode()
    return encoded[: max_bytes - 3].decode(errors="ignore") + "..."


def one_line(text: str) -> str:
    """Escapes what is not printable, so that a user's text cannot forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
