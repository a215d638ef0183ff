"""A copy of the checkout, for tests that fetch an SDK as its users do."""

import shutil
from pathlib import Path

from tools import paths
from tools.shell import output


def make_repository(folder: Path, only: str = ".") -> Path:
    """Commits the files under `only` as they are now to the branch main of a new repository."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", only]
    for name in output(listing).split("\0"):
        if (paths.ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(paths.ROOT / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    output([*git, "init", "--initial-branch=main"], cwd=folder)
    output([*git, "add", "."], cwd=folder)
    output([*git, "commit", "--no-gpg-sign", "--message=All"], cwd=folder)
    return folder
