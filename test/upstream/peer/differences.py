"""How each deliberate difference shows. "-" is a fact under upstream alone, and "+" under ours."""

from tools import paths

MANUAL = paths.ROOT / "docs" / "differences.md"

_BACKENDS = r'[-+]cloud default/web: .*"backends"'

PATTERNS = {
    "Warnings about Nodes": r"\+node \S+ event Warning "
    r"(FailedToInitialize|InvalidLabel|FailedToCheckInstance|NodeDeletionBlocked|PluginBlind) ",
    "Invalid labels": r"\+node a: (addresses|label|providerID|event Normal Synced) "
    r"|-node a: taint .*/uninitialized",
    "Deleting Nodes": r"\+node a: (?!event)|-node a: event Normal DeletingNode ",
    "Foreign Nodes": rf"{_BACKENDS}|-service web: event Normal UpdatedLoadBalancer "
    r"|\+node foreign: (?!event)|-node foreign: event Normal DeletingNode ",
    "Uninitialised backends": _BACKENDS,
    "Owner annotation": r"\+service \S+ annotation hawser/owner=local$",
    "Service condition": r"\+service \S+ condition hawser/LoadBalancerReady=",
    "Work in progress": r"-service web: event Warning SyncLoadBalancerFailed .*still provisioning"
    r"|\+service web: event Normal WaitingForLoadBalancer ",
    "Delete without get": r"\+service web: event Normal DeletingLoadBalancer ",
    "Repairs": r"\+service web: (loadBalancer|finalizer) ",
    "Vanished Services": r"-cloud default/web: "
    r"|\+service web: event Normal Delet(ing|ed)LoadBalancer ",
    "Nodes without Pod ranges": r"-node a: condition NetworkUnavailable=True ",
    "Wide routes": r"[-+]cloud routes: ",
}


def deliberate(*names: str) -> dict[str, str]:
    return {name: PATTERNS[name] for name in names}
