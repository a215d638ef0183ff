"""A pytest plugin that writes down each call to a plugin as a seed for `cloud_replies`.

    ./dev test e2e -p fuzz.record test/e2e/aws/test_volumes.py

The seeds go to build/recorded. The plugin is restarted before each call, so that a seed holds all
the replies that a new process needs; a test that counts requests may therefore fail.
"""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from google.protobuf import text_format

from clouds.core.driver import Driver
from clouds.core.objects import Message
from clouds.core.server import Handler, Reply, Request, Server
from harness import Plugin
from tools import paths

FOLDER = paths.BUILD / "recorded"

_numbers = itertools.count()
_replies: list[str] = []


def _part(name: str, text: str) -> str:
    return f"==> {name} <==\n{text.rstrip()}\n"


def _operation(request: Request) -> str:
    """As OperationOf() in offline.cc."""
    if action := request.headers.get("x-tc-action") or request.headers.get("x-acs-action"):
        return action
    if found := re.search(r"Action=(\w+)", request.path + request.body.decode(errors="replace")):
        return found[1]
    return f"{request.method} {'/'.join(request.path.partition('?')[0].split('/')[1:][-2:])}"


def _recording(handler: Handler) -> Handler:
    def handle(request: Request) -> Reply | None:
        if reply := handler(request):
            headers = "".join(
                f"{name}: {value}\n"
                for name, value in reply.headers.items()
                if name.lower() != "content-type"
            )
            # Credentials in a seed must not run out.
            body = re.sub(r'(?i)(expir\w+(?:>|": ?"))20\d\d-', r"\g<1>2199-", reply.body.decode())
            body = re.sub(r'("expires_on": "?)\d+', r"\g<1>7258118400", body)
            _replies.append(_part(f"{reply.status} {_operation(request)}", f"{headers}\n{body}"))
        return reply

    return handle


def _setting(process: Plugin) -> str:
    """The config, the environment, and the files that either names."""
    configs = [word.partition("=")[2] for word in process.command if "--cloud-config=" in word]
    config = Path(configs[0]).read_text() if configs else ""
    env = "".join(
        f"{name}={value}\n"
        for name, value in process._env.items()
        if not re.fullmatch(r"PATH|HOME|LD_.*|.*SAN_OPTIONS", name)
    )
    named = sorted({Path(path) for path in re.findall(r"/tmp/[\w./-]+", config + env)})
    files = [_part(path.name, path.read_text()) for path in named if path.is_file()]
    return "".join([_part(_cloud(process), config), _part("environment", env), *files])


def _cloud(process: Plugin) -> str:
    return Path(process.command[0]).name.removeprefix("hawser-")


class _RecordingStub:
    def __init__(self, driver: Driver, stub: Any) -> None:
        self._driver = driver
        self.real = stub

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(request: Message, timeout: float) -> Any:
            self._driver.restart()
            _replies.clear()
            response = getattr(self._driver.stub.real, method)(request, timeout=timeout)
            if isinstance(response, Iterator):
                response = list(response)
            process = self._driver.process
            asked = _part(method, text_format.MessageToString(request, as_one_line=True))
            text = re.sub(r"/tmp/[\w./-]+/", "/", "".join([_setting(process), asked, *_replies]))
            FOLDER.mkdir(parents=True, exist_ok=True)
            (FOLDER / f"{_cloud(process)}-{next(_numbers):03}-{method}").write_text(text)
            return response

        return call


@pytest.fixture(scope="session", autouse=True)
def _record() -> Iterator[None]:
    connect, serve = Driver._connect, Server.__init__

    def connect_and_record(driver: Driver) -> None:
        connect(driver)
        driver.stub = _RecordingStub(driver, driver.stub)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Driver, "_connect", connect_and_record)
        patch.setattr(
            Server,
            "__init__",
            lambda self, handler, tls=None: serve(self, _recording(handler), tls),
        )
        yield
