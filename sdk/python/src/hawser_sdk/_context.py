"""What a plugin knows about the call that it serves."""

import dataclasses
import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping, MutableMapping, MutableSequence
from typing import Self, TypeVar

from hawser_sdk import pb
from hawser_sdk._errors import Pending, TransientError, result_of
from hawser_sdk._log import log, log_fields
from hawser_sdk._text import outgoing

T = TypeVar("T")

NO_LEADERSHIP = "no leadership time is left"


@dataclasses.dataclass(frozen=True)
class Scope:
    """What the items of one call share. By default, a call that may write and never ends."""

    cluster_name: str = ""
    dry_run: bool = False
    read_only: bool = False
    request_id: str = ""
    traceparent: str = ""
    deadline: float = math.inf  # On the clock of time.monotonic().
    stopped: threading.Event = dataclasses.field(default_factory=threading.Event)
    is_leader: Callable[[], bool] = lambda: True
    log_fields: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def about(self, key: str, value: str) -> Self:
        return dataclasses.replace(self, log_fields={**self.log_fields, key: value})


class Context:
    """One call, or one item of a batch. It collects what goes back with the result. Thread-safe.

    In a unit test, make one directly: `Context(dry_run=True)`.
    """

    def __init__(self, *, cluster_name: str = "", dry_run: bool = False) -> None:
        self._scope = Scope(cluster_name, dry_run)
        self._lock = threading.Lock()
        self._collected = pb.EnsureLoadBalancersResponse()

    @property
    def cluster_name(self) -> str:
        return self._scope.cluster_name

    @property
    def dry_run(self) -> bool:
        return self._scope.dry_run

    @property
    def request_id(self) -> str:
        return self._scope.request_id

    @property
    def traceparent(self) -> str:
        """The host's W3C trace context, or nothing."""
        return self._scope.traceparent

    def time_left(self) -> float:
        """Returns the seconds until the deadline: never negative, and infinite if there is none."""
        return max(0.0, self._scope.deadline - time.monotonic())

    def check_active(self) -> None:
        """Raises `TransientError` once the call has ended."""
        scope = self._scope
        if self.time_left() == 0:
            raise TransientError("the call's deadline has passed")
        if scope.stopped.is_set():
            fenced = not (scope.read_only or scope.dry_run or scope.is_leader())
            raise TransientError(
                "the call was cancelled" + (f": {NO_LEADERSHIP}" if fenced else "")
            )

    def check_may_write(self) -> None:
        """Call it before each write to the cloud.

        Raises `TransientError` in a dry run, in a call that only reads, when no leadership time is
        left, and once the call has ended.
        """
        if self._scope.dry_run:
            raise TransientError("a dry run must not write")
        if self._scope.read_only:
            raise TransientError("this call must not write")
        if not self._scope.is_leader():
            raise TransientError(NO_LEADERSHIP)
        self.check_active()

    def sleep(self, seconds: float) -> None:
        """Waits, or raises as `check_active` does as soon as the call ends."""
        self._scope.stopped.wait(min(seconds, self.time_left(), threading.TIMEOUT_MAX))
        self.check_active()

    def apply(self, change: pb.Change, write: Callable[[], T]) -> T | None:
        """Checks that the call may write, runs `write`, records the change and returns its value.

        A dry run only records the change, and returns None.
        """
        value = None
        if not self.dry_run:
            self.check_may_write()
            value = write()
        self.record_change(change)
        return value

    def record_change(self, change: pb.Change) -> None:
        """Call it once a write has succeeded, and in a dry run in place of the write."""
        if not self.dry_run:
            fields = {**self._scope.log_fields, **_audit_fields(change)}
            log.info("Changed a cloud resource", extra={"fields": fields}, stacklevel=2)
        with self._lock:
            self._collected.result.changes.append(change)

    def add_event(self, reason: str, message: str, *, warning: bool = False) -> None:
        """Records an Event on the object. `reason` is CamelCase. A repeat is dropped."""
        event = pb.Event(warning=warning, reason=reason, message=outgoing(message))
        with self._lock:
            if event not in self._collected.result.events:
                self._collected.result.events.append(event)

    def update_object(self, update: pb.ObjectUpdate) -> None:
        """Merges `update` into those before it. The later word on a key wins."""
        with self._lock:
            _merge(update, self._collected.result.update)

    def set_pod_condition(self, pod_name: str, condition: pb.Condition) -> None:
        """Sets a readiness gate of a Pod behind the Service that is being ensured."""
        with self._lock:
            added = self._collected.pod_conditions.add(pod_name=pod_name, condition=condition)
            added.condition.message = outgoing(condition.message)

    def collected(self) -> pb.Result:
        """Returns the Events, the update and the changes so far, with no outcome."""
        result = pb.Result()
        with self._lock:
            result.CopyFrom(self._collected.result)
        return result


def context_in(scope: Scope) -> Context:
    context = Context()
    context._scope = scope
    return context


def run_item(scope: Scope, work: Callable[[Context], T]) -> tuple[T | None, pb.Result]:
    """Runs a plugin's code for one item. An exception fails only that item, which has no value."""
    value, response = _run(scope, work)
    return value, response.result


def run_ensure(
    scope: Scope, work: Callable[[Context], Iterable[pb.Ingress]]
) -> pb.EnsureLoadBalancersResponse:
    """Like `run_item`, for the one answer that has more than a result when it is not done."""
    answer, response = _run(
        scope, lambda context: pb.EnsureLoadBalancersResponse(ingress=list(work(context)))
    )
    if answer is not None:
        response.ingress.extend(answer.ingress)
    return response


def _run(
    scope: Scope, work: Callable[[Context], T]
) -> tuple[T | None, pb.EnsureLoadBalancersResponse]:
    context, value = context_in(scope), None
    response = pb.EnsureLoadBalancersResponse()
    with log_fields(scope.log_fields):
        try:
            context.check_active()
            value = work(context)
            response.result.outcome = pb.OUTCOME_DONE
        except BaseException as error:  # Even a library's sys.exit() ends only this item.
            response.result.CopyFrom(result_of(error))
            if isinstance(error, Pending):
                response.ingress.extend(error.ingress)
    with context._lock:
        response.MergeFrom(context._collected)
    clean(response.result)
    return value, response


def clean(result: pb.Result) -> None:
    """Redacts the text that is meant for people. To redact an id would give a wrong answer."""
    result.message = outgoing(result.message)
    for event in result.events:
        event.message = outgoing(event.message)
    for condition in result.update.set_conditions:
        condition.message = outgoing(condition.message)
    for change in result.changes:
        change.name = outgoing(change.name)
        for field in change.fields:
            for side in ("from", "to"):
                setattr(field, side, outgoing(getattr(field, side)))


def _audit_fields(change: pb.Change) -> dict[str, str]:
    action = pb.ChangeAction.Name(change.action).removeprefix("CHANGE_ACTION_").lower()
    fields = {"action": action, "kind": change.kind, "name": change.name}
    if change.fields:
        fields["fields"] = "; ".join(
            f"{field.field}: {getattr(field, 'from') or '(none)'} -> {field.to or '(none)'}"
            for field in change.fields
        )
    return fields


def _move(key: str, source: MutableSequence[str], target: MutableSequence[str]) -> None:
    if key in source:
        source.remove(key)
    if key not in target:
        target.append(key)


def _merge_map(
    values: Mapping[str, str],
    removals: Iterable[str],
    all_values: MutableMapping[str, str],
    all_removals: MutableSequence[str],
) -> None:
    for key in removals:
        if key in all_values:
            del all_values[key]
        _move(key, [], all_removals)
    for key, value in values.items():
        all_values[key] = value
        _move(key, all_removals, [])


def _merge(new: pb.ObjectUpdate, old: pb.ObjectUpdate) -> None:
    _merge_map(
        new.set_annotations, new.remove_annotations, old.set_annotations, old.remove_annotations
    )
    _merge_map(new.set_labels, new.remove_labels, old.set_labels, old.remove_labels)
    overruled = {*new.remove_conditions, *(condition.type for condition in new.set_conditions)}
    for index in reversed(range(len(old.set_conditions))):
        if old.set_conditions[index].type in overruled:
            del old.set_conditions[index]
    for kind in new.remove_conditions:
        _move(kind, [], old.remove_conditions)
    for condition in new.set_conditions:
        old.set_conditions.append(condition)
        _move(condition.type, old.remove_conditions, [])
    for name in new.remove_finalizers:
        _move(name, old.add_finalizers, old.remove_finalizers)
    for name in new.add_finalizers:
        _move(name, old.remove_finalizers, old.add_finalizers)
