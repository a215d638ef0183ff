"""Renders the plain manifests from the Helm chart."""

import re
from pathlib import Path

from tools import paths, programs
from tools.shell import output

CHART = paths.ROOT / "deploy" / "chart"
FOLDER = paths.ROOT / "deploy" / "manifests"


def render(values: Path, *args: str, namespace: str = "kube-system") -> str:
    helm = programs.find(programs.HELM)["helm"]
    options = [f"--namespace={namespace}", f"--kube-version={programs.KUBERNETES_VERSION}"]
    return output([helm, "template", "hawser", CHART, f"--values={values}", *options, *args])


def render_all() -> dict[Path, str]:
    """Returns what each manifest should hold: one for each file of values."""
    rendered = {}
    for values in sorted((FOLDER / "values").glob("*.yaml")):
        only = ["--show-only=templates/monitoring.yaml"] if values.stem == "monitoring" else []
        text = re.sub(r"^# Source: .*\n", "", render(values, *only), flags=re.MULTILINE)
        origin = f"# Rendered from the chart and values/{values.name} by ./dev manifests.\n"
        rendered[FOLDER / values.name] = origin + text
    return rendered
