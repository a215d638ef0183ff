"""What a plugin raises, and the Result that each exception stands for."""

from collections.abc import Iterable

from hawser_sdk import pb
from hawser_sdk._log import log
from hawser_sdk._text import outgoing

_LONGEST_DELAY = 3600.0  # The host waits no longer than this.


class PluginError(Exception):
    """The base of the outcomes other than done. The message is shown in Events and logs.

    `retry_after` is in seconds. The host heeds it for `Pending` and `ThrottledError`.
    """

    _outcome = pb.OUTCOME_FAILED
    _kind = pb.FAILURE_KIND_TRANSIENT

    def __init__(self, message: str, *, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = None if retry_after is None else float(retry_after)


class InvalidInputError(PluginError):
    """The object's author must change it."""

    _kind = pb.FAILURE_KIND_INVALID_INPUT


class DeniedError(PluginError):
    """The operator must fix credentials or permissions."""

    _kind = pb.FAILURE_KIND_DENIED


class ThrottledError(PluginError):
    """The cloud asks for fewer requests."""

    _kind = pb.FAILURE_KIND_THROTTLED


class TransientError(PluginError):
    """It may work next time. Any other exception means the same, and logs its traceback."""


class Pending(PluginError):
    """The work is under way: the host asks again, and raises no Warning.

    `ingress` publishes a load balancer's addresses before it is ready.
    """

    _outcome = pb.OUTCOME_PENDING
    _kind = pb.FAILURE_KIND_UNSPECIFIED

    def __init__(
        self, message: str, *, retry_after: float | None = None, ingress: Iterable[pb.Ingress] = ()
    ) -> None:
        super().__init__(message, retry_after=retry_after)
        self.ingress = list(ingress)


class ImplementedElsewhere(PluginError):
    """Another controller serves the object, so the host leaves it alone."""

    _outcome = pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    _kind = pb.FAILURE_KIND_UNSPECIFIED


def result_of(error: BaseException) -> pb.Result:
    """Returns the outcome, failure kind, message and delay that an exception stands for."""
    if not isinstance(error, PluginError):
        log.error("The plugin raised an exception", exc_info=error)
        error = TransientError(f"the plugin raised {type(error).__name__}: {error}")
    result = pb.Result(
        outcome=error._outcome, failure_kind=error._kind, message=outgoing(str(error))
    )
    if error.retry_after is not None and error.retry_after >= 0:
        result.retry_after.FromNanoseconds(round(min(error.retry_after, _LONGEST_DELAY) * 1e9))
    return result
