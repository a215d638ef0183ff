"""The socket's file.

Left to itself, gRPC would replace a live socket, leave the mode to the umask, and remove a
successor's socket when it stops. So it binds a spare name, which is then moved into place.
"""

import contextlib
import errno
import fcntl
import os
import secrets
import socket
import stat
import time
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import Path

from hawser_sdk._errors import InvalidInputError

_MAX_PATH_BYTES = 107
_MODE = 0o660


class SocketFile:
    """A listening socket at `path`. `bind` is given the gRPC address to listen on."""

    def __init__(self, path: str, bind: Callable[[str], object]) -> None:
        self._path = Path(path)
        try:
            if (size := len(os.fsencode(path))) > _MAX_PATH_BYTES:
                limit = f"a Unix socket's may have {_MAX_PATH_BYTES}"
                raise OSError(errno.ENAMETOOLONG, f"the path has {size} bytes, and {limit}")
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with _locked(self._path.parent):
                _refuse_unless_stale(self._path)
                self._inode = _listen(self._path, bind)
        except OSError as error:
            raise InvalidInputError(f"socket {path}: {error.strerror}") from error
        self._path = self._path.absolute()

    def remove(self) -> None:
        """Removes the file if it is still this socket. Call it before the listener stops."""
        with contextlib.suppress(OSError):
            if self._path.lstat().st_ino == self._inode:
                self._path.unlink()


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps two plugins that start together from both taking the path.

    Where the folder cannot be locked, that small risk is better than not starting.
    """
    with contextlib.ExitStack() as cleanup:
        with contextlib.suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            cleanup.callback(os.close, descriptor)
            for _ in range(200):
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.01)
        yield


def _refuse_unless_stale(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise OSError(errno.EEXIST, "it exists and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        answer = probe.connect_ex(str(path))
    if answer in (0, errno.EAGAIN):  # A full backlog is a listener too.
        raise OSError(errno.EADDRINUSE, "another process is serving on it")
    if answer not in (errno.ECONNREFUSED, errno.ENOENT):
        raise OSError(answer, f"cannot tell whether it is in use: {os.strerror(answer)}")


def _spare_name(path: Path) -> Path:
    """Returns an unused path in the same folder that is short enough too."""
    room = _MAX_PATH_BYTES - len(os.fsencode(path)) + len(os.fsencode(path.name))
    for _ in range(100):
        spare = path.with_name(f".{secrets.token_hex(6)}"[-room:])
        if spare != path and not os.path.lexists(spare):
            return spare
    raise OSError(errno.EEXIST, "its folder has no free name")


def _listen(path: Path, bind: Callable[[str], object]) -> int:
    spare = _spare_name(path)
    # gRPC does not say why it cannot bind, so find out first.
    with socket.socket(socket.AF_UNIX) as trial:
        trial.bind(str(spare))
    spare.unlink()
    umask = os.umask(0o777 & ~_MODE)
    try:
        bind(f"unix:{urllib.parse.quote(os.fsencode(spare))}")
    finally:
        os.umask(umask)
    spare.chmod(_MODE)  # A folder's default ACL overrides the umask.
    inode = spare.lstat().st_ino
    spare.replace(path)
    return inode
