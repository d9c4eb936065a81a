import os
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.knowledge import documents, html, indexer
from fastvoice.knowledge.dictionary import Dictionary, find_wordnet
from fastvoice.knowledge.index import open_index
from fastvoice.knowledge.passages import MOST_CHARS, Paragraph, passages, tidy
from fastvoice.understanding.fallback import main_clause
from fastvoice.understanding.language import load_request_language
from fastvoice.understanding.queries import query_for
from stages.messages.writing import Exchange
from tests.knowledge.files import save_pdf, save_word

ENGLISH = load_request_language()
TEXT = "The café’s boiler was serviced in May, and the engineer said that it’s good for another year."


def text_of(file):
    return " ".join(passage.text for passage in documents.read(file))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("name", "form"), [("a.TXT", "{}\r\n"), ("a.md", "# Home\r\r**{}**"), ("a.htm", "<p>{}<br>")])
def test_text_is_read_however_it_was_saved(tmp_path, encoding, name, form):
    (tmp_path / name).write_bytes(form.format(TEXT).encode(encoding))
    assert text_of(tmp_path / name) == TEXT


def test_word_and_pdf(tmp_path):
    save_word(tmp_path / "a.docx", TEXT)
    save_pdf(tmp_path / "a.pdf", "The boiler was serviced\nin May.")
    assert text_of(tmp_path / "a.docx") == TEXT
    assert text_of(tmp_path / "a.pdf") == "The boiler was serviced in May."


def test_a_page_keeps_its_headings_and_tables_and_loses_what_is_not_shown():
    table = "<table><tr><th>Bin<th>Day<th>Time<tr><td>Glass<td>Monday<td>7</table>"
    page = f"<title>x</title><script>x</script><h2>Waste</h2>Out<sup class=reference>[1]</sup> early.{table}"
    found = list(html.paragraphs(page))
    assert found[0] == ("Waste", "Out early.")
    assert found[-1] == ("Waste", "Bin: Glass, Day: Monday, Time: 7.")


@given(st.lists(st.text() | st.sampled_from(["It is so. " * 80, "x" * 2000]), max_size=5))
def test_passages_are_short_and_lose_no_text(texts):
    found = [passage.text for passage in passages("", [Paragraph("", text) for text in texts])]
    assert all(0 < len(text) <= MOST_CHARS + 1 for text in found)
    assert "".join("".join(found).split()) == "".join("".join(map(tidy, texts)).split())


@given(st.lists(st.sampled_from(["<table>", "<tr>", "<td>", "</table>", "<h1>", "<br>", "<!--", "\0", "\x0b", "a"])))
def test_no_markup_makes_it_raise(parts):
    assert all(paragraph.text for paragraph in html.paragraphs("".join(parts)))


def test_the_index_follows_the_folder_and_keeps_nothing_of_a_removed_file(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.txt").write_text("The safe opens with zebrafish.")
    (folder / os.fsdecode(b"caf\xc3\xa9.txt")).write_text("The gate opens with otter.")
    (folder / ".hidden.txt").write_text("The shed opens with badger.")
    (folder / "broken.pdf").write_text("no PDF")
    os.mkfifo(folder / "pipe.txt")
    index = open_index(tmp_path / "index", "model")
    indexer.read_changes(index, [folder])
    assert len(index.with_words(["opening", '" OR'], 9)) == 2
    assert [file.name for file in index.problems()] == ["broken.pdf"]
    (folder / "a.txt").write_text("The safe opens with walrus.")
    indexer.read_changes(index, [folder])
    assert index.with_words(["walrus"], 9)
    for file in tmp_path.glob("index*"):
        assert b"zebrafish" not in file.read_bytes() and stat.S_IMODE(file.stat().st_mode) == 0o600


def test_an_index_that_is_damaged_or_of_another_model_starts_again(tmp_path):
    (file := tmp_path / "index").write_bytes(b"damaged" * 999)
    for model, kept in ("one", 0), ("one", 1), ("two", 0):
        index = open_index(file, model)
        assert len(index.stamps()) == kept
        index.put(tmp_path / "a.txt", "", [])
        index.close()


def query(question, *history):
    return query_for(main_clause(ENGLISH.clauses(question)), [Exchange(*each) for each in history], True, ENGLISH)


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ([("Who wrote Emma?", "Emma was written by Jane Austen.")], "When did Jane Austen die?"),
        ([("Where was Ada Lovelace born?", "London."), ("And her father?", "Dover.")], "When did Ada Lovelace die?"),
        ([], "When did she die?"),
    ],
)
def test_a_follow_up_is_searched_for_with_its_subject(history, expected):
    assert query("And when did she die?", *history).text == expected


@pytest.mark.skipif(not find_wordnet(None), reason="WordNet is not installed")
@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("What does serendipity mean?", "Serendipity: good luck in making"),
        ("Define geese.", "Goose: web-footed"),
        ("What's the meaning of the word zymurgy?", "Zymurgy: the branch of chemistry"),
        ("Give me the definition of ice cream", "Ice cream: frozen dessert"),
        ("What does flurbix mean?", None),
    ],
)
def test_definitions(question, start):
    answer = Dictionary(find_wordnet(None), ENGLISH).define(query(question).term)
    assert answer.words.startswith(start) if start else not answer
