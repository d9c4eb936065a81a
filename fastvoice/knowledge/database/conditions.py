"""Which rows a question is about: the conditions among its mentions, and the tables that they need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from fastvoice.knowledge.database.mentions import Field, Mention, Number, Operation, Rows, Text
from fastvoice.knowledge.database.schema import YEARS, YES, Column, Kind, Schema, Table, quoted

REACH = (1, -1, 2, -2, -3, -4)  # where a number's column may stand, likeliest first
_OPPOSITE = {">": "<", "<": ">", ">=": "<=", "<=": ">=", "=": "="}


T = TypeVar("T")


class Unclear(Exception):
    """This reading of the question makes no one query."""


@dataclass(frozen=True)
class Condition:
    column: Column
    sql: str
    values: tuple[object, ...]
    negated: bool = False


class Conditions:
    """Takes the mentions that choose rows. What is `left` says what is asked of those rows."""

    def __init__(self, mentions: Sequence[Mention], schema: Schema) -> None:
        self.all: list[Condition] = []
        self._mentions = mentions
        self._schema = schema
        self._taken: set[int] = set()
        self.base, self.joins = self._joined({table for mention in mentions if (table := table_of(mention))})
        for place, mention in enumerate(mentions):
            if isinstance(mention, Text):
                self._take_text(place, mention)
            elif isinstance(mention, Number):
                self._take_number(place, mention)
            elif isinstance(mention, Field) and mention.column.kind is Kind.FLAG:
                self._take_flag(place, mention.column)
        self.left = [mention for place, mention in enumerate(mentions) if place not in self._taken]

    @property
    def sql(self) -> str:
        joins = (f"LEFT JOIN {quoted(table)} ON {condition}" for table, condition in self.joins.items())
        tests = (f"NOT ifnull({each.sql}, 0)" if each.negated else each.sql for each in self.all)
        return f"FROM {quoted(self.base.name)} {' '.join(joins)} WHERE {' AND '.join(tests) or 1}"

    @property
    def values(self) -> list[object]:
        return [value for condition in self.all for value in condition.values]

    def name_a_row_of(self, table: Table) -> bool:
        return any(each.column in (*table.label, table.key) and not each.negated for each in self.all)

    def _joined(self, needed: set[str]) -> tuple[Table, dict[str, str]]:
        """Only from a row to those that it links to, so that no row is counted twice."""
        ways = [
            (table, joins) for table in self._schema.tables.values() if (joins := self._from(table, needed)) is not None
        ]
        fewest = min((len(joins) for _, joins in ways), default=0)
        return only([way for way in ways if len(way[1]) == fewest and needed])

    def _from(self, base: Table, needed: set[str]) -> dict[str, str] | None:
        routes: dict[str, dict[str, str]] = {base.name: {}}
        queue = [base]
        for table in queue:
            for parent, condition in table.parents.items():
                if parent not in routes:
                    routes[parent] = routes[table.name] | {parent: condition}
                    queue.append(self._schema.tables[parent])
        if not needed <= routes.keys():
            return None
        return {table: condition for name in sorted(needed) for table, condition in routes[name].items()}

    def _add(self, place: int, column: Column, sql: str, values: Iterable[object]) -> None:
        self._taken.add(place)
        negation = max((before for before in range(place) if self._mentions[before] == "not"), default=None)
        negated = negation is not None and negation not in self._taken
        if negation is not None:
            self._taken.add(negation)
        self.all.append(Condition(column, sql, tuple(values), negated))

    def _take_flag(self, place: int, column: Column) -> None:
        """Several words may stand for one flag, as in "paid their subs"."""
        self._taken.add(place)
        if not any(condition.column == column for condition in self.all):
            self._add(place, column, f"lower({column.sql}) IN ({_slots(YES)})", YES)

    def _take_text(self, place: int, text: Text) -> None:
        """In "the sales department", the second word only says what the first is."""
        column = text.column
        if any(condition.column == column for condition in self.all):  # "and" may mean either or both
            raise Unclear
        self._add(place, column, f"{column.sql} IN ({_slots(text.spellings)})", text.spellings)
        is_a_label = column in self._schema.tables[column.table].label
        for other, mention in enumerate(self._mentions):
            names_its_column = isinstance(mention, Field) and mention.column == column
            is_counted = other and self._mentions[other - 1] == "count"
            if names_its_column or (is_a_label and mention == Rows(column.table) and not is_counted):
                self._taken.add(other)

    def _take_number(self, place: int, number: Number) -> None:
        field = self._field_for(place, number)
        column = field.column
        if column.is_time and not (number.is_month or number.value in YEARS):
            raise Unclear
        part = "6, 2" if number.is_month else "1, 4"
        compared = f"CAST(substr({column.sql}, {part}) AS INTEGER)" if column.kind is Kind.DATE else column.sql
        operator = number.operator if field.sign > 0 else _OPPOSITE[number.operator]
        self._add(place, column, f"{compared} {operator} ?", [number.value])

    def _field_for(self, place: int, number: Number) -> Field:
        near = {place + step: self._mentions[place + step] for step in REACH if 0 <= place + step < len(self._mentions)}
        may_be_a_year = number.operator == "=" and number.value in YEARS
        kinds = [Kind.DATE] if number.is_month else [Kind.DATE, Kind.YEAR] if number.is_time else [Kind.NUMBER]
        before = near.get(place - 1)
        if isinstance(before, Rows) and number.operator == "=" and not (may_be_a_year or number.is_time):
            self._taken.add(place - 1)  # "order 12"
            return Field(only([key] if (key := self._schema.tables[before.table].key) else []))
        if may_be_a_year and any(column.is_time for column in self.base.columns):
            kinds = [Kind.DATE, Kind.YEAR]
        fields = {at: field for at, field in near.items() if isinstance(field, Field) and field.column.kind in kinds}
        for at, field in fields.items():
            if not isinstance(self._mentions[at - 1] if at else None, Operation):  # or it is what is asked for
                self._taken.update(other for other, same in fields.items() if same.column == field.column)
                return next(same for _, same in sorted(fields.items()) if same.column == field.column)
        return Field(only([column for column in self.base.columns if column.kind in kinds]))


def _slots(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def table_of(mention: Mention) -> str:
    if isinstance(mention, Rows):
        return mention.table
    return mention.column.table if isinstance(mention, Field | Text) else ""


def only(options: Sequence[T]) -> T:
    if len(options) != 1:
        raise Unclear
    return options[0]
