"""Reads the manual's pages: their blocks of code, their links and the names that they quote."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^((?:<!-- .* -->\n)*)```(\S*)\n((?:.*\n)*?)```$", re.MULTILINE)


@dataclass
class Block:
    """Comments just above a block say what it takes for granted; see CONTRIBUTING.md."""

    page: Path
    line: int
    language: str
    code: str
    before: list[str]
    given: str | None


def pages() -> list[Path]:
    folders = ("docs", "examples", "tests")
    found = [page for folder in folders for page in (ROOT / folder).rglob("*.md")]
    return sorted([*ROOT.glob("*.md"), *found])


def blocks() -> list[Block]:
    found = []
    for page in pages():
        text = page.read_text(encoding="utf-8")
        for match in BLOCK.finditer(text):
            notes = re.findall(r"<!-- (\w+): ?(.*) -->", match[1])
            before = [value for key, value in notes if key == "before"]
            line = text.count("\n", 0, match.start(3)) + 1
            found.append(Block(page, line, match[2], match[3], before, dict(notes).get("given")))
    return found


def prose(page: Path) -> str:
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[str]:
    text = re.sub(r"^    .*$|`[^`\n]*`", "", prose(page), flags=re.MULTILINE)
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in link]


def quoted(page: Path) -> list[str]:
    return re.findall(r"`([^`\n]+)`", prose(page))
