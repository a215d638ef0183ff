"""The parts of the Python SDK that need no socket."""

import asyncio
import re
import shutil
import subprocess
import sys
import time

import pytest

import hawser_sdk as sdk
from e2e.sdks.support import SDK
from hawser_sdk import _leadership, _text, pb
from tools import paths

ANNOTATION = "service.beta.kubernetes.io/load-balancer-source-ranges"


def check_generated(proto):
    command = [sys.executable, SDK / "generate.py", "--check", f"--proto={proto}"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_generated_files_match_the_protocol(tmp_path):
    done = check_generated(paths.ROOT / "proto")
    assert done.returncode == 0, done.stdout + done.stderr

    shutil.copytree(paths.ROOT / "proto", tmp_path / "proto")
    with (tmp_path / "proto/hawser/cloudprovider/v1/routes.proto").open("a") as file:
        file.write("message Planted {}\n")
    done = check_generated(tmp_path / "proto")
    assert done.returncode == 1
    assert "protocol.binpb" in done.stdout and "pb.pyi" in done.stdout


def test_the_stub_declares_exactly_what_the_module_has():
    stub = (SDK / "src/hawser_sdk/pb.pyi").read_text()
    declared = set(re.findall(r"^(?:class )?([A-Z]\w*)[(:]", stub, re.MULTILINE))
    assert declared == {name for name in vars(pb) if not name.startswith("_")}


def test_version_is_the_projects():
    assert (
        f"project(hawser VERSION {sdk.__version__} " in (paths.ROOT / "CMakeLists.txt").read_text()
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    mark = "\ufeff" if encoding.startswith("utf-16") else ""
    (tmp_path / "config").write_bytes(f"{mark}a = 'é'{newline}b{newline}".encode(encoding))
    (tmp_path / "..data").write_text("hidden, as in a mounted Secret")
    for path in (tmp_path, tmp_path / "config"):
        assert sdk.Options(str(path)).read_config() == "a = 'é'\nb\n"


@pytest.mark.parametrize(
    ("files", "path", "message"),
    [
        ({}, "absent", "absent: No such file"),
        ({}, ".", "exactly one file, and holds: none"),
        ({"a": b"", "b": b""}, ".", "exactly one file, and holds: a, b"),
        ({"a": b"ab\xff"}, "a", "a is not UTF-8 text, at byte 2"),
        ({"a": b"a\0b"}, "a", "a is not text"),
        ({}, "/dev/zero", "larger than 16 MiB"),
    ],
)
def test_a_config_that_cannot_be_read_is_named(tmp_path, files, path, message):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(sdk.InvalidInputError, match=message):
        sdk.Options(str(tmp_path / path)).read_config()


@pytest.mark.parametrize(
    ("spec", "annotation", "wanted"),
    [
        ([], " ", ["0.0.0.0/0", "::/0"]),
        ([], "fd00::1/8, 10.0.0.1/8 ,010.0.0.0/8", ["10.0.0.0/8", "fd00::/8"]),
        ([" 192.0.2.0/24"], "nonsense", ["192.0.2.0/24"]),
    ],
)
def test_source_ranges(spec, annotation, wanted):
    service = pb.Service(
        load_balancer_source_ranges=spec,
        annotations={ANNOTATION: annotation},
        ip_families=["IPv4", "IPv6"],
    )
    assert list(map(str, sdk.source_ranges(service))) == wanted


@pytest.mark.parametrize(
    "text", ["10.0.0.1", "10.0.0.0/8,", "10.0.0.0/33", "10.0.0.0/255.0.0.0", "10..0.0/8"]
)
def test_a_bad_source_range_never_opens_the_load_balancer(text):
    with pytest.raises(sdk.InvalidInputError, match=f"annotation {ANNOTATION}: "):
        sdk.source_ranges(pb.Service(annotations={ANNOTATION: text}))


def test_default_load_balancer_name():
    service = pb.Service(uid="01234567-89ab-cdef-0123-456789abcdef")
    assert sdk.default_load_balancer_name(service) == "a0123456789abcdef0123456789abcde"


def test_the_later_word_on_a_key_wins():
    def setting(key):
        return pb.ObjectUpdate(
            set_annotations={key: "1"},
            set_labels={key: "1"},
            set_conditions=[pb.Condition(type=key)],
            add_finalizers=[key],
        )

    def removing(key):
        kinds = ("annotations", "labels", "conditions", "finalizers")
        return pb.ObjectUpdate(**{f"remove_{kind}": [key] for kind in kinds})

    context = sdk.Context()
    for update in (setting("a"), removing("b"), removing("a"), setting("b"), setting("b")):
        context.update_object(update)
    wanted = setting("b")
    wanted.MergeFrom(removing("a"))
    assert context.collected().update == wanted


def test_a_repeated_event_and_a_failed_write_are_not_collected():
    context = sdk.Context()
    context.add_event("Noted", "once")
    context.add_event("Noted", "once")
    with pytest.raises(ZeroDivisionError):
        context.apply(pb.Change(name="never"), lambda: 1 / 0)
    assert context.collected() == pb.Result(events=[pb.Event(reason="Noted", message="once")])


def test_a_suspension_ends_the_term_though_timers_miss_it(monkeypatch):
    suspended, read = 0, time.clock_gettime

    def read_with_suspension(clock):
        return read(clock) + (suspended if clock == time.CLOCK_BOOTTIME else 0)

    async def lead():
        nonlocal suspended
        leadership, stopped = _leadership.Leadership(), asyncio.Event()
        leadership.grant("stream", 600)
        term = leadership.term()
        term.on_end.add(stopped.set)
        suspended = 3600
        assert not leadership.held()

        leadership.grant("stream", 600)
        assert leadership.held()
        assert stopped.is_set() and not term.held()

    monkeypatch.setattr(time, "clock_gettime", read_with_suspension)
    asyncio.run(lead())


@pytest.fixture
def no_secrets(monkeypatch):
    monkeypatch.setattr(_text, "_secrets", {})
    monkeypatch.setattr(_text, "_spellings", frozenset())


def test_renewed_tokens_do_not_push_out_the_password(no_secrets):
    sdk.register_secret("the-password")
    for number in range(400):
        sdk.register_secret(f"token-{number:03d}")
    text = _text.redact("the-password token-100 token-399")
    assert text == "[redacted] token-100 [redacted]"


@pytest.mark.parametrize("spelling", ["a%2Bb%20%22c%22%2F", "a%2Bb+%22c%22%2F", r"a+b \"c\"/"])
def test_an_encoded_secret_is_redacted(no_secrets, spelling):
    sdk.register_secret('a+b "c"/')
    assert _text.redact(f"key={spelling}&") == "key=[redacted]&"
