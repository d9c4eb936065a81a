"""Documents in each format, as their programs save them."""

import zipfile

from matplotlib.figure import Figure

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def save_word(file, *paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>')


def save_pdf(file, text):
    page = Figure()
    page.text(0.1, 0.5, text)
    page.savefig(file)
