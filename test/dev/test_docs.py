"""The manual's links lead somewhere."""

import re
import subprocess

from tools import paths


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_every_relative_link_and_anchor_exists():
    listed = subprocess.check_output(["git", "ls-files", "*.md"], cwd=paths.ROOT, text=True)
    broken, count = [], 0
    for page in (paths.ROOT / name for name in listed.splitlines()):
        for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            count += 1
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(paths.ROOT)}: {link}")
    assert count > 50
    assert broken == []
