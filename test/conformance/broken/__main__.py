"""Runs a broken plugin as a process. The arguments are SOCKET FOLDER CASE."""

import sys
from pathlib import Path

from conformance.broken import BROKEN
from conformance.plain_plugin import Cloud

BROKEN[sys.argv[3]](Cloud(Path(sys.argv[2]))).run(sys.argv[1])
