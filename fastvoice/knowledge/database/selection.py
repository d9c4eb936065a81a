"""What a question asks of the rows that it chose, as one SELECT and the reply that tells its result."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from fastvoice.knowledge.database.conditions import Conditions, Unclear, only, table_of
from fastvoice.knowledge.database.mentions import BY_A_RELATED_WORD, Field, Mention, Operation, Rows, Text
from fastvoice.knowledge.database.schema import Column, Kind, Schema, quoted, spaced

Thing = Rows | Field


@dataclass(frozen=True)
class Selection:
    sql: str
    values: tuple[object, ...]
    reply: str  # the name of its template
    about: str = ""  # the table or column, in words


class Selector:
    def __init__(self, mentions: Sequence[Mention], yes_or_no: bool, schema: Schema) -> None:
        self._mentions = mentions
        self._yes_or_no = yes_or_no
        self._schema = schema
        self._rows = rows = Conditions(mentions, schema)
        self._base = rows.base
        self._operations = {mention for mention in rows.left if isinstance(mention, Operation)}
        things: dict[object, Thing] = {}
        for mention in rows.left:
            if isinstance(mention, Thing):
                things.setdefault(mention.column if isinstance(mention, Field) else mention, mention)
        self._things = list(things.values())
        self._fields = [thing for thing in self._things if isinstance(thing, Field)]

    @property
    def doubt(self) -> int:
        """In "which appliances cost over 600", the cost of their repairs is the less likely meaning."""
        in_base = {type(mention) for mention in self._mentions if table_of(mention) == self._base.name}
        reaches_down = bool(self._rows.joins) and in_base == {Field}
        return len(self._rows.joins) + BY_A_RELATED_WORD * reaches_down

    def selection(self) -> Selection:
        operations = self._operations
        is_negated = any(condition.negated for condition in self._rows.all)
        is_about_other_rows = self._things and table_of(self._things[0]) != self._base.name
        if "not" in operations or (is_negated and is_about_other_rows) or (self._yes_or_no and operations):
            raise Unclear
        if extremes := operations & {"max", "min"}:
            return self._extreme(only(list(extremes)), operations - extremes)
        if "count" in operations and "avg" not in operations:
            return self._count()
        if operations:
            return self._aggregate(only(list(operations - {"count"})), self._measure())
        return self._whether() if self._yes_or_no else self._listing()

    def _select(self, columns: str, reply: str, about: str = "", rest: str = "") -> Selection:
        return Selection(f"SELECT {columns} {self._rows.sql} {rest}", tuple(self._rows.values), reply, spaced(about))

    def _called(self, thing: Thing) -> str:
        if isinstance(thing, Field):
            return thing.column.sql
        table = self._schema.tables[thing.table]
        if not table.label:
            return f"'#' || {self._one_of(thing)}"
        return " || ' ' || ".join(column.sql for column in table.label)

    def _one_of(self, thing: Thing) -> str:
        """What tells it from another of the same name."""
        if isinstance(thing, Field):
            return thing.column.sql
        key = self._schema.tables[thing.table].key
        return key.sql if key else f"{quoted(thing.table)}.rowid"

    def _after(self, operation: Operation) -> Mention | None:
        return next(iter(self._mentions[self._mentions.index(operation) + 1 :]), None)

    def _quantities(self) -> list[Column]:
        numbers = (column for column in self._base.columns if column.kind is Kind.NUMBER)
        has_word = self._schema.has_word
        return [column for column in numbers if has_word(column, "quantity") and not has_word(column, "money")]

    def _measure(self) -> Column:
        named = [field.column for field in self._fields if field.column not in self._base.label]
        column = only(named or [column for column in self._base.columns if column.kind is Kind.NUMBER])
        if column.kind is not Kind.NUMBER or column.table != self._base.name:
            raise Unclear
        return column

    def _aggregate(self, function: str, column: Column) -> Selection:
        return self._select(f"{function}({column.sql}), count(*)", function, column.name)

    def _count(self) -> Selection:
        counted = self._after("count")
        if isinstance(counted, Field) and counted in self._fields and counted.column.kind is Kind.NUMBER:
            return self._aggregate("sum", self._measure())  # "how many pages"
        names_what_is_counted = (
            isinstance(counted, Text) and counted.column in self._schema.tables[table_of(counted)].label
        )
        if self._quantities() and (names_what_is_counted or self._rows.name_a_row_of(self._base)):  # "how many eggs"
            return self._amount()
        noun = self._counted_noun()
        if isinstance(noun, Text):
            return self._count_of(noun)
        subject = self._things[0] if self._things else Rows(self._base.name)
        if [field for field in self._fields if field != subject]:
            raise Unclear
        if isinstance(subject, Field) and (subject != counted or subject.column.kind is not Kind.TEXT):
            raise Unclear
        if self._quantities() and table_of(subject) != self._base.name:  # "how many products were sold"
            raise Unclear
        return self._select(f"count(DISTINCT {self._one_of(subject)})", "count")

    def _counted_noun(self) -> Mention | None:
        """In "how many red boats" it is the boats, and in "how many dogs" a stored text."""
        following = self._mentions[self._mentions.index("count") + 1 :]
        texts = list(itertools.takewhile(lambda mention: isinstance(mention, Text), following))
        after_those = next(iter(following[len(texts) :]), None)
        return texts[-1] if texts and after_those not in self._things else after_those

    def _count_of(self, kind: Text) -> Selection:
        if self._fields or self._quantities():  # either the rows or their quantities may be meant
            raise Unclear
        return self._select(f"count(DISTINCT {self._one_of(Rows(kind.column.table))})", "count")

    def _amount(self) -> Selection:
        return self._aggregate("sum", self._measure() if self._fields else only(self._quantities()))

    def _extreme(self, function: str, others: set[Operation]) -> Selection:
        measures = [field for field in self._fields if field.column.kind is not Kind.TEXT]
        subjects = [thing for thing in self._things if thing not in measures]
        compared = self._after(function)
        if not measures and isinstance(compared, Rows | Operation) and len(subjects) == 2 and others <= {"count"}:
            return self._by_group(function, subjects[0], f"count(DISTINCT {self._one_of(subjects[1])})", "")
        if not measures and compared == "count" and subjects == self._fields:  # "the most common colour"
            return self._by_group(function, only(subjects), "count(*)", "")
        if not measures and compared is not None:
            raise Unclear
        measure = only(measures or list(map(Field, self._quantities())))
        column = measure.column
        function = function if measure.sign > 0 else {"max": "min", "min": "max"}[function]
        own_rows = Rows(column.table)
        if (
            others - {"count"} and subjects != [own_rows] and subjects
        ):  # "which department has the highest average salary"
            groups = [subject for subject in subjects if subject != own_rows]
            if column.table != self._base.name or column.kind is not Kind.NUMBER:
                raise Unclear
            return self._by_group(
                function, only(groups), f"{only(list(others - {'count'}))}({column.sql})", column.name
            )
        subject = subjects[0] if subjects else own_rows
        is_its_name = isinstance(subject, Field) and subject.column in self._schema.tables[column.table].label
        # "Which customer spent the most" may mean in one row, or in all.
        if not (subject == own_rows or is_its_name or own_rows in subjects) or len(subjects) > 2:
            raise Unclear
        best = f"SELECT {function}({column.sql}) {self._rows.sql}"
        sql = f"SELECT DISTINCT {self._called(subject)}, {column.sql} {self._rows.sql} AND {column.sql} = ({best})"
        return Selection(sql, 2 * tuple(self._rows.values), "extreme", spaced(column.name))

    def _by_group(self, function: str, group: Thing, figure: str, about: str) -> Selection:
        if function == "min" and isinstance(group, Rows) and not figure.startswith("avg"):
            raise Unclear  # one with no rows at all would be missed
        rest = f"AND {self._called(group)} NOT NULL GROUP BY {self._one_of(group)}"
        groups = self._select(f"{self._called(group)} AS name, {figure} AS figure", "", rest=rest)
        sql = (
            f"WITH groups AS ({groups.sql}) SELECT * FROM groups WHERE figure = (SELECT {function}(figure) FROM groups)"
        )
        return Selection(sql, groups.values, "extreme", spaced(about))

    def _whether(self) -> Selection:
        if self._quantities() and self._rows.name_a_row_of(self._base) and len(self._rows.all) == 1:
            return self._amount()
        if self._fields or not self._rows.all:
            raise Unclear
        return self._select("count(*)", "whether")

    def _listing(self) -> Selection:
        if not self._things and self._rows.name_a_row_of(self._base):
            raise Unclear
        asked = self._things[0] if self._things else Rows(self._base.name)
        table = self._schema.tables[table_of(asked)]
        if [field for field in self._fields if field != asked] or (isinstance(asked, Rows) and not table.label):
            raise Unclear
        called = self._called(asked)
        if isinstance(asked, Field) and asked.column not in table.label:
            column = asked.column
            if column.kind is Kind.NUMBER and self._schema.has_word(column, "total"):
                return self._aggregate("sum", self._measure())
            if table.label and (self._rows.name_a_row_of(table) or column.kind is not Kind.TEXT):
                return self._select(f"DISTINCT {self._called(Rows(table.name))}, {called}", "values", column.name)
        return self._select(f"DISTINCT {called}", "listing", rest=f"AND {called} NOT NULL")
