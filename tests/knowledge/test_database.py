import contextlib
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvoice.knowledge import database
from fastvoice.knowledge.database import Database
from fastvoice.understanding.fallback import main_clause
from fastvoice.understanding.language import load_request_language
from fastvoice.understanding.queries import query_for

ENGLISH = load_request_language()
TABLES = """
CREATE TABLE departments (id INTEGER PRIMARY KEY, name TEXT, floor INTEGER);
INSERT INTO departments VALUES (1, 'Sales', 2), (2, 'Research', 3), (3, 'Legal', 4);
CREATE TABLE employees (id INTEGER PRIMARY KEY, name, department_id INTEGER, salary REAL, hire_date TEXT, remote INT);
INSERT INTO employees VALUES (1, 'Ana Reyes', 1, 50000, '2019-03-01', 1), (2, 'Bo Chen', 1, 42000, '2021-06-15', 0),
    (3, 'Cy O''Neil', 2, 71000, '2021-03-09', 0);
CREATE TABLE pantry (item TEXT, quantity INTEGER, "unit ""price" REAL, shelf TEXT);
INSERT INTO pantry VALUES ('eggs', 12, 0.3, 'fridge'), ('rice', 0, 2.5, 'cupboard'), ('oat milk', 2, 1.8, 'fridge');
"""
CANNOT_TELL = "Sorry, I can't tell that from your database."


def change(file, script):
    with contextlib.closing(sqlite3.connect(file)) as connection:
        connection.executescript(script)


def opened(file):
    found = Database(file, ENGLISH)
    found.refresh()
    return found


def ask(source, question):
    clause = main_clause(ENGLISH.clauses(question))
    query = clause and query_for(clause, [], True, ENGLISH)
    answer = query and (source.answer(query) or source.refusal(query))
    return answer and answer.words


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    change(file := tmp_path_factory.mktemp("data") / "office?.db", TABLES)
    return file, opened(file)


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("How many employees are there?", "There are 3."),
        ("How many people work in the sales department?", "There are 2."),
        ("How many employees are not in sales?", "There is 1."),
        ("How many employees earn more than 45,000?", "There are 2."),
        ("How many employees were hired in 2021?", "There are 2."),
        ("Who was hired before 2020?", "Ana Reyes."),
        ("Which employees are remote?", "Ana Reyes."),
        ("Who does not work remotely as a remote employee?", "Bo Chen and Cy O'Neil."),
        ("Which department does Cy O'Neil work in?", "Research."),
        ("What is Ana's salary?", "Ana Reyes: salary 50000."),
        ("What is the average salary in sales?", "The average salary is 46000."),
        ("Who earns the most?", "Cy O'Neil: salary 71000."),
        ("Which department has the most employees?", "Sales: 2."),
        ("Which department has the highest average salary?", "Research: salary 71000."),
        ("How many eggs do we have?", "Quantity: 12."),
        ("Do we have any rice?", "Quantity: 0."),
        ("What is the cheapest item?", "Eggs: unit price 0.3."),
        ("Where is the oat milk?", "Oat milk: shelf fridge."),
        ("Is Bo Chen in research?", "No."),
        ("Who works in legal?", "Your database has none."),
        # Each has a word that would change the answer.
        ("How many employees resigned?", CANNOT_TELL),
        ("Who has the second highest salary of the employees?", CANNOT_TELL),
        ("Which department has the fewest employees?", CANNOT_TELL),
        ("Which departments have no employees?", CANNOT_TELL),
        ("How many employees are in sales or research?", CANNOT_TELL),
        ("How many employees were hired last year?", CANNOT_TELL),
        ("Who ate the eggs?", CANNOT_TELL),
        # These are about something else.
        ("How many employees does Toyota have?", None),
        ("Where does rice grow best?", None),
        ("How old is the universe?", None),
    ],
)
def test_questions(office, question, reply):
    assert ask(office[1], question) == reply


WORDS = "how many which who most least average total not employees sales salary eggs item 2021 over 5 ' \" ; drop -- in"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=8))
def test_no_words_make_it_raise_or_write(office, words):
    file, source = office
    before = file.read_bytes()
    ask(source, f"{' '.join(words)}?")
    assert file.read_bytes() == before


def test_it_follows_changes_and_a_slow_query_is_given_up(tmp_path, monkeypatch):
    change(file := tmp_path / "a.db", "CREATE TABLE pets (name); INSERT INTO pets VALUES ('Rex');")
    source = opened(file)
    many = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n LIMIT 9999) INSERT INTO pets SELECT 'Tom' FROM n"
    change(file, many)
    source.refresh()
    assert ask(source, "How many pets are called Tom?") == "There are 9999."
    monkeypatch.setattr(database, "QUERY_WITHIN_S", 0)
    assert ask(source, "How many pets are there?") == CANNOT_TELL


def test_a_file_that_is_missing_or_no_database_gets_a_warning(tmp_path):
    (tmp_path / "text.db").write_text("This is only some text, and it goes on for a while.")
    for name in "text.db", "missing.db":
        assert name in opened(tmp_path / name).warnings[0]
    assert not (tmp_path / "missing.db").exists()
