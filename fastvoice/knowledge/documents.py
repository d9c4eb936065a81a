"""The passages of a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import charset_normalizer
import mammoth
import pypdfium2
from markdown_it import MarkdownIt

from fastvoice.knowledge import html
from fastvoice.knowledge.passages import Paragraph, Passage, passages
from stages.support.errors import BadInput

LARGEST_BYTES = 50 * 10**6
MOST_PASSAGES = 20_000
_BLANK_LINE = re.compile(r"\n\s*\n")


def _decoded(file: Path) -> str:
    if (text := charset_normalizer.from_path(file).best()) is None:
        raise BadInput("it is not text")
    return str(text)


def _plain(text: str) -> Iterator[Paragraph]:
    return (Paragraph("", part) for part in _BLANK_LINE.split("\n".join(text.splitlines())))


def _text(file: Path) -> Iterable[Paragraph]:
    return _plain(_decoded(file))


def _markdown(file: Path) -> Iterable[Paragraph]:
    return html.paragraphs(MarkdownIt().enable("table").render(_decoded(file)))


def _page(file: Path) -> Iterable[Paragraph]:
    return html.paragraphs(_decoded(file))


def _word(file: Path) -> Iterable[Paragraph]:
    with file.open("rb") as stream:
        return html.paragraphs(mammoth.convert_to_html(stream, convert_image=lambda image: []).value)


def _pdf(file: Path) -> Iterable[Paragraph]:
    with pypdfium2.PdfDocument(file) as pdf:
        text = "\n".join(page.get_textpage().get_text_range() for page in pdf)
    if not text.strip():
        raise BadInput("it has no text, so it may be a scan")
    return _plain(text)


def _other_format(file: Path) -> Iterable[Paragraph]:
    raise BadInput("its format is not read; save it as .docx or .pdf")


READERS: dict[str, Callable[[Path], Iterable[Paragraph]]] = {
    **dict.fromkeys((".txt", ".text"), _text),
    **dict.fromkeys((".md", ".markdown"), _markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _page),
    ".docx": _word,
    ".pdf": _pdf,
    **dict.fromkeys((".doc", ".rtf", ".odt", ".pages"), _other_format),
}


def read(file: Path) -> list[Passage]:
    if file.stat().st_size > LARGEST_BYTES:
        raise BadInput(f"it is larger than {LARGEST_BYTES // 10**6} MB")
    found = list(passages(re.sub("[-_]", " ", file.stem), READERS[file.suffix.lower()](file)))
    if len(found) > MOST_PASSAGES:
        raise BadInput(f"it has more than {MOST_PASSAGES:,} passages")
    return found
