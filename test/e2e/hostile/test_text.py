"""Names and annotations stay text in every cloud request and log line."""

import contextlib
import copy
import json
import re
from urllib.parse import parse_qsl, unquote, urlsplit

import grpc
import pytest

from clouds.core import objects
from e2e.scripted import answer, failed
from harness import service as real_service
from harness.stubs import pb

# Each piece tries to leave its place, and to make a header, parameter, member, element or
# segment of this name.
ESCAPED = "Injected"
MARK = "zq"
PIECES = (
    f'{MARK}","{ESCAPED}":"',
    f"{MARK}'+or+'{ESCAPED}",
    f"{MARK}\r\n{ESCAPED}: 1\n",
    f"{MARK}&{ESCAPED}=1#",
    f"{MARK}/../../{ESCAPED}/?{ESCAPED}",
    f"{MARK}]]></a><{ESCAPED}/>&lt;",
)
KLOG_LINE = re.compile(r"[IWE]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] [^\x00-\x1f]+")


def check_value(value):
    """Also JSON inside a parameter or a description."""
    if isinstance(value, dict):
        assert ESCAPED not in value
        value = [*value, *value.values()]
    if isinstance(value, list):
        for each in value:
            check_value(each)
    elif isinstance(value, str) and MARK in value and value.startswith(('{"', '["', "[{")):
        check_value(json.loads(value))


def check_request(request):
    assert ESCAPED.lower() not in request.headers
    assert not re.search(r"[\s\"<>#]", request.path)
    url = urlsplit(request.path)
    assert not {ESCAPED, ".."} & set(url.path.split("/"))
    parameters = parse_qsl(url.query, keep_blank_values=True)
    if "json" in request.headers.get("content-type", ""):
        check_value(json.loads(request.body or "null"))
    else:
        parameters += parse_qsl(request.body.decode(), keep_blank_values=True)
    for name, value in parameters:
        check_value({name: value})
        # These are in a language of their own, whose strings a quote would end.
        if name in ("filter", "$filter"):
            assert not re.search(f"{MARK}[\"'][,+]", value)


@pytest.fixture
def requests(site):
    """All that the cloud gets, checked at the end. It may refuse what it likes."""
    seen = []
    site.intercept(seen.append)
    yield seen
    for request in seen:
        try:
            check_request(request)
        except (AssertionError, ValueError) as error:
            error.add_note(repr(request))
            raise


def carries_the_text(request):
    return MARK in unquote(request.path) + request.body.decode()


def check_log(process, form):
    lines = process.log.removesuffix("\n").split("\n")
    if form == "json":
        assert all(ESCAPED not in json.loads(line) for line in lines)
    else:
        assert [line for line in lines if not KLOG_LINE.fullmatch(line)] == []


def changed(message, **fields):
    made = copy.deepcopy(message)
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def attempt(step):
    """Goes on while it is pending. A refusal is as good as success."""
    return next((each for each in (step(False) for _ in range(20)) if not each.pending), None)


@pytest.mark.parametrize("form", ["text", pytest.param("json", marks=pytest.mark.full)])
def test_names(site, requests, form):
    driver = site.start("-v=10", f"--logging-format={form}")
    known = site.nodes[0]
    for piece in PIECES:
        stem = known.provider_id.rpartition("/")[0]
        ids = ("", f"{stem}/{piece}", known.provider_id + piece, f"{piece}/{known.provider_id}")
        for provider_id in ids:
            found = site.look_up(driver, objects.node(piece, provider_id))
            assert found.state != pb.INSTANCE_STATE_RUNNING
        with contextlib.suppress(grpc.RpcError):
            assert not driver.get_volume_labels(changed(site.volume, name=piece, id=piece)).zones

    text = "".join(PIECES)
    renamed = changed(known, name=text)
    route = pb.Route(name=text, node_name=text, destination_cidr="10.244.7.0/24")
    attempt(driver.routing([renamed], creates=[route]))
    attempt(driver.routing([renamed], deletes=[route]))
    for service in site.services():
        service.name = service.namespace = service.ports[0].name = text
        attempt(driver.ensuring(service, site.nodes))
        attempt(driver.ensuring(service, [renamed]))
        attempt(driver.ensuring(changed(service, load_balancer_ip=text), site.nodes))
        attempt(driver.deleting(service))

    assert site.cloud.writes
    # Tencent's resources are named for UIDs and addresses alone.
    assert any(map(carries_the_text, requests)) == (site.name != "tencent")
    assert MARK in driver.process.log
    check_log(driver.process, form)


@pytest.mark.full
@pytest.mark.parametrize("prefix", ["", "key=", "/"], ids=["alone", "in a map", "as a path"])
def test_every_annotation(site, requests, prefix):
    driver = site.start("-v=10")
    names = [re.sub(r"\{\w+\}|<\w+>", "80", each.name) for each in driver.description.annotations]
    # A value that holds all of the pieces may be refused for one, which would hide the others.
    values = ["".join(PIECES), "".join(PIECES[3:5]), PIECES[0], PIECES[4]]
    outcomes = set()
    for usual in site.services():
        for name in names:
            for value in values:
                service = changed(usual)
                service.annotations[name] = prefix + value
                last = attempt(driver.ensuring(service, site.nodes))
                outcomes.add(last and last.result.failure_kind)
        attempt(driver.deleting(usual))
    assert pb.FAILURE_KIND_INVALID_INPUT in outcomes
    assert any(call.write for call in site.cloud.calls)
    check_log(driver.process, "text")


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_hosts_log(kube, sim, start_host, form):
    text = "".join(PIECES)
    sim.on_ensure["refused"] = answer(failed(f"the plugin says {text}"))
    host = start_host(sim, "-v=10", f"--logging-format={form}")
    kube.create(real_service("astray", annotations={"hawser/provider": text[:100]}))
    kube.create(real_service("refused"))
    host.wait_for_log(re.compile(f"names the plugin .*{MARK}"))
    host.wait_for_log(f"the plugin says {MARK}")
    assert host.stop() == 0
    check_log(host, form)
