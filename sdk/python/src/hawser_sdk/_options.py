"""The command line, as a plugin sees it."""

import argparse
import codecs
import dataclasses
from pathlib import Path

from hawser_sdk._errors import InvalidInputError

_MAX_CONFIG_BYTES = 16 << 20


@dataclasses.dataclass(frozen=True)
class Options:
    """What a plugin is built from."""

    cloud_config: str = ""
    """--cloud-config as it was given: a file, a directory that holds one, or nothing."""
    flags: argparse.Namespace = dataclasses.field(default_factory=argparse.Namespace)
    """All the flags, with those of `add_flags`."""

    def config_path(self) -> Path:
        """Returns the config file. A directory, as a mounted Secret is, means its only file."""
        if not self.cloud_config:
            raise InvalidInputError("--cloud-config is required")
        path = Path(self.cloud_config)
        if not path.is_dir():
            return path
        files = sorted(f for f in path.iterdir() if not f.name.startswith(".") and f.is_file())
        if len(files) != 1:
            names = ", ".join(file.name for file in files) or "none"
            raise InvalidInputError(f"{path} must hold exactly one file, and holds: {names}")
        return files[0]

    def read_config(self) -> str:
        """Returns the file's text, with no byte order mark and only LF. It may be UTF-16."""
        path = self.config_path()
        try:
            with path.open("rb") as file:
                content = file.read(_MAX_CONFIG_BYTES + 1)
        except OSError as error:
            raise InvalidInputError(f"cannot read {path}: {error.strerror}") from error
        if len(content) > _MAX_CONFIG_BYTES:
            raise InvalidInputError(f"{path} is larger than {_MAX_CONFIG_BYTES >> 20} MiB")
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        try:
            text = content.decode("utf-16" if wide else "utf-8-sig")
        except UnicodeDecodeError as error:
            problem = f"is not {error.encoding.upper()} text, at byte {error.start}"
            raise InvalidInputError(f"{path} {problem}") from error
        if "\0" in text:
            raise InvalidInputError(f"{path} is not text: it has a NUL byte")
        return text.replace("\r\n", "\n").replace("\r", "\n")
