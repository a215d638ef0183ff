"""Makes text fit to leave the process."""

import json
import threading
import urllib.parse

_SHORTEST_SECRET = 6
# The first come from the config, and are in use for as long as the process runs. Most later ones
# are tokens, which expire.
_FIRST_SECRETS_KEPT = 64
_LATEST_SECRETS_KEPT = 256

_lock = threading.Lock()
_secrets: dict[str, set[str]] = {}  # Each with its spellings, the oldest first. Guarded by _lock.
_spellings: frozenset[str] = frozenset()  # Replaced whole, so that readers need no lock.


def _spellings_of(secret: str) -> set[str]:
    """An exception repeats a secret as it was sent, or as Python quotes it."""
    in_url = urllib.parse.quote(secret, safe="", errors="replace")
    return {
        secret,
        in_url,
        in_url.replace("%20", "+"),
        json.dumps(secret)[1:-1],
        repr(secret)[1:-1],
    }


def register_secret(secret: str) -> None:
    """Keeps a value out of logs, results and --check-config. Call it wherever one is read.

    It is also found where it is encoded as in a URL or in quotes. This is a safety net, and no
    licence to put a secret in a message. Values under six characters are ignored, and only the
    first 64 and the 256 most recently registered are kept.
    """
    global _spellings  # noqa: PLW0603
    if len(secret) < _SHORTEST_SECRET:
        return
    with _lock:
        if secret in list(_secrets)[:_FIRST_SECRETS_KEPT]:
            return
        _secrets[secret] = _secrets.pop(secret, set()) or _spellings_of(secret)
        if len(_secrets) > _FIRST_SECRETS_KEPT + _LATEST_SECRETS_KEPT:
            del _secrets[list(_secrets)[_FIRST_SECRETS_KEPT]]
        _spellings = frozenset(each for known in _secrets.values() for each in known)


def redact(text: str) -> str:
    # All are found before any is replaced, so that one secret inside another leaves no remnant.
    found = []
    for secret in _spellings:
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
