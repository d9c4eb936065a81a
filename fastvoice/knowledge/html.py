"""The paragraphs of a page. Markdown and Word files become HTML first."""

from collections.abc import Iterator

import lxml.html
from lxml.html import HtmlElement

from fastvoice.knowledge.passages import Paragraph, tidy

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (*_HEADINGS, "p", "div", "li", "dd", "dt", "table", "pre", "blockquote", "section", "article", "caption")
_NOT_TEXT = ("head", "title", "script", "style", "nav", "template", "math")
_NOT_TEXT_CLASSES = {"reference", "references", "navbox", "hatnote"}  # Wikipedia's footnotes and links
_BREAK, _HEADING = "\ue000", "\ue001"


def paragraphs(html: str) -> Iterator[Paragraph]:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    page = lxml.html.document_fromstring(f"<p></p>{html}".encode(errors="replace"), parser)  # it refuses an empty one
    heading = ""
    for text in filter(None, map(str.strip, _text_of(page).split(_BREAK))):
        if text.startswith(_HEADING):
            heading = text.removeprefix(_HEADING)
        else:
            yield Paragraph(heading, text)


def _text_of(element: HtmlElement) -> str:
    """With marks around its blocks."""
    is_hidden = "hidden" in element.attrib or _NOT_TEXT_CLASSES.intersection(element.get("class", "").split())
    if element.tag in _NOT_TEXT or is_hidden:
        return ""
    if element.tag == "br":
        return " "
    if element.tag == "table":
        text = _BREAK.join(_rows(element))
    else:
        text = (element.text or "") + "".join(_text_of(child) + (child.tail or "") for child in element)
    return _BREAK + _HEADING * (element.tag in _HEADINGS) + text + _BREAK if element.tag in _BLOCKS else text


def _rows(table: HtmlElement) -> Iterator[str]:
    """Each becomes a sentence. With more than two columns, the first is taken to name them."""
    rows = [list(map(_cell_text, row.xpath("th | td"))) for row in table.xpath("tr | */tr")]
    for place, cells in enumerate(rows):
        if place and len(cells) == len(rows[0]) > 2:
            yield ", ".join(f"{name}: {text}" for name, text in zip(rows[0], cells, strict=True) if text) + "."
        elif any(cells):
            yield ": ".join(filter(None, cells)) + "."


def _cell_text(cell: HtmlElement) -> str:
    return tidy(_text_of(cell).replace(_BREAK, " ").replace(_HEADING, ""))
