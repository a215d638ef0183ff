"""A cloud's replies at and past the limits. None may pass for "the instance is gone"."""

import itertools
import json

import pytest

from clouds.core import objects
from clouds.core.server import Reply
from e2e.hostile.memory import MIB, check_peak
from harness.stubs import pb

pytestmark = pytest.mark.unsanitized
full = pytest.mark.full
ROOM = 32 * MIB - 65536


def members(count):
    return {f"k{n}": "v" for n in range(count)}


# For JSON, then for XML: the body, and the words of its refusal.
PAST = {
    "too large": [(lambda: b" " * (32 * MIB + 1), "larger than 33554432 bytes")] * 2,
    "too deep": [(lambda: b"[" * 65, "64 levels"), (lambda: b"<a>" * 100_000, "malformed XML")],
    "too many values": [
        (lambda: b"[" + b"0," * 10**6 + b"0]", "1000000 values"),
        (lambda: b"<a/>" * 750_001, "too many elements"),
    ],
    "costly values": [
        (lambda: json.dumps(members(900_000)).encode(), "80 MiB of memory"),
        (lambda: b"<a " + b'b="" ' * 750_001 + b"/>", "too many elements"),
    ],
    "blank lines": [
        (lambda: b"\n" * ROOM + b"x", "8 MiB in one string"),
        (lambda: b"\n" * ROOM + b"x", "malformed XML"),
    ],
}


def check_refused(site, driver, words, *nodes):
    found = site.look_up(driver, *nodes)
    assert (found.state, found.result.outcome) == (0, pb.OUTCOME_FAILED)
    assert words in found.result.message
    check_peak(driver.process)


@pytest.mark.parametrize(
    "case",
    [pytest.param(each, marks=() if each in ("too large", "too deep") else full) for each in PAST],
)
def test_a_reply_past_a_limit(site, case):
    make, words = PAST[case][site.name == "aws"]
    reply = Reply(200, make())
    site.intercept_api(lambda _: reply)
    check_refused(site, site.start(), words)


def padded(site, body):
    """As large, and as costly to hold, as the limits allow."""
    if site.name == "aws":
        head, tail = body.rsplit(b"</", 1)
        return head + (b"<a/>" + b"x" * 40) * 749_000 + b"</" + tail
    document = json.loads(body)
    # Alibaba's replies are flattened, which has a limit of its own.
    count = 220_000 if site.name == "alibaba" else 570_000
    document.get("Response", document)["filler"] = members(count)
    text = json.dumps(document)
    return text.replace('"v", ', '"v",' + " " * ((ROOM - len(text)) // count)).encode()


@full
def test_a_reply_just_under_the_limits_is_read(site):
    usual, sizes = site.servers[0].handler, []

    def pad_the_first(request):
        if sizes:
            return None
        reply = usual(request)
        body = padded(site, reply.body)
        sizes.append(len(body))
        return Reply(reply.status, body, reply.headers)

    site.intercept_api(pad_the_first)
    driver = site.start()
    assert site.look_up(driver).state == pb.INSTANCE_STATE_RUNNING
    assert 30 * MIB < sizes[0] <= 32 * MIB
    assert "cloudprovider_" in (metrics := driver.get_metrics())
    assert "request_errors_total{" not in metrics
    check_peak(driver.process)


@full
def test_an_error_just_under_the_limits_is_cut_short(site):
    site.intercept_api(lambda request: site.error(request, "long " + "\x7f" * (8 * MIB - 4096)))
    driver = site.start("-v=10")
    check_refused(site, driver, "long")
    assert len(driver.process.log) < MIB


@pytest.mark.parametrize(
    ("size", "repeats", "words"),
    [
        (1, True, "a page token came twice"),
        pytest.param(1, False, "00 pages", marks=full),
        pytest.param(20_000, False, "more than 160 MiB", marks=full),
        pytest.param(200_000, False, "more than 160 MiB", marks=full),
    ],
    ids=["circle", "small pages", "large pages", "huge pages"],
)
def test_a_listing_that_never_ends(site, size, repeats, words):
    numbers, filler = itertools.repeat(1) if repeats else itertools.count(1), members(size)
    site.intercept_api(lambda request: site.page(request, next(numbers), filler))
    # Tencent's pages have no tokens, and a total that cannot be met is refused at once.
    words = "is incomplete" if site.name == "tencent" else words
    # Several, since a plugin may look for each at the same time.
    nodes = [objects.node(each.name) for each in site.nodes[:3]]
    check_refused(site, site.start(), words, *nodes)
