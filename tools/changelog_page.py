"""An MkDocs hook that shows CHANGELOG.md, which lies outside docs/, as a page of the site."""

from pathlib import Path

from mkdocs.structure.pages import Page

CHANGELOG = Path(__file__).parents[1] / "CHANGELOG.md"


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri != "changelog.md":
        return markdown
    return CHANGELOG.read_text(encoding="utf-8").replace("](docs/", "](")
