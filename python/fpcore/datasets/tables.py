"""CSV files as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn, TypeVar

from fpcore.errors import InputError, excerpt

Choice = TypeVar("Choice", bound=str)

# A spreadsheet runs a cell that starts with one of these; a leading apostrophe keeps it text.
_FORMULA = r"'*[=+\-@\t\r]"
_FILE_NAME = re.compile(r"[^.].*\.[A-Za-z]\w{1,4}")


def as_text(value: str) -> str:
    return f"'{value}" if re.match(_FORMULA, value) else value


def from_text(cell: str) -> str:
    return cell[1:] if re.match(f"'{_FORMULA}", cell) else cell


@dataclass(frozen=True)
class Row:
    """One line of a table. Its readers name the file, the line and the value when they refuse."""

    path: Path
    line: int
    cells: Mapping[str, str]

    def refuse(self, column: str, wanted: str) -> NoReturn:
        value = excerpt(repr(self.text(column)))
        raise InputError(f"{self.path}, line {self.line}: {column} is {value}; write {wanted}")

    def text(self, column: str) -> str:
        return from_text(self.cells.get(column, ""))

    def numbers(self, column: str) -> list[float]:
        """The numbers in a cell, separated by spaces."""
        text = self.text(column)
        if re.search(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)", text):
            self.refuse(column, "it with a decimal point and no thousands separator")
        try:
            values = [float(word) for word in text.replace(",", ".").split()]
        except ValueError:
            self.refuse(column, "a number")
        if not all(map(math.isfinite, values)):
            self.refuse(column, "a finite number")
        return values

    def number(self, column: str) -> float:
        values = self.numbers(column)
        if len(values) != 1:
            self.refuse(column, "one number")
        return values[0]

    def optional_number(self, column: str) -> float | None:
        return self.number(column) if self.text(column) else None

    def choice(self, column: str, choices: Collection[Choice]) -> Choice:
        word = self.text(column).lower().replace(" ", "_")
        for choice in choices:
            if word == choice:
                return choice
        self.refuse(column, "one of " + ", ".join(choices))

    def optional_choice(self, column: str, choices: Collection[Choice]) -> Choice | None:
        return self.choice(column, choices) if self.text(column) else None


def read_table(path: Path, required: Sequence[str]) -> list[Row]:
    """The filled rows under the first line that names all the required columns. One is `image`."""
    try:
        with path.open(newline="", encoding="utf-8-sig") as file:
            lines = file.readlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8") from error
    for start, line in enumerate(lines):
        for delimiter in ",;\t":
            cells = _cells(line[: csv.field_size_limit()], delimiter)
            header = [cell.lower() for cell in cells]
            if set(required) <= set(header):
                return _rows(path, header, lines, start + 1, delimiter)
    raise InputError(f"{path} needs a header line with the columns {', '.join(required)}")


def _cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _rows(path: Path, header: list[str], lines: list[str], start: int, delimiter: str) -> list[Row]:
    if twice := [name for name in header if name and header.count(name) > 1]:
        raise InputError(f"{path} has two columns named {excerpt(twice[0])}; keep one")
    rows = []
    for line, cells in _records(path, lines, start, delimiter, header.index("image")):
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: more cells than columns; quote cells that hold {delimiter!r}"
            )
        if any(cells):
            rows.append(Row(path, line, dict(zip(header, cells, strict=False))))
    return rows


def _records(
    path: Path, lines: list[str], start: int, delimiter: str, image: int
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and cells. A quoted cell may span lines, but not rows."""

    def is_row(line: str) -> bool:
        return any(map(_FILE_NAME.fullmatch, _cells(line, delimiter)[image : image + 1]))

    # Only a quote that is still open takes the added empty line into its record.
    reader = csv.reader([*lines[start:], "\n"], delimiter=delimiter, skipinitialspace=True)
    done = start
    while done < len(lines):
        try:
            cells, end = next(reader), start + reader.line_num
            whole = end <= len(lines) and not any(map(is_row, lines[done + 1 : end]))
        except csv.Error:  # a cell of more than 128 KB
            whole = False
        if not whole:
            raise InputError(f"{path}, line {done + 1}: a quote is not closed; close or remove it")
        yield done + 1, [cell.strip() for cell in cells]
        done = end


def csv_line(cells: Iterable[object]) -> str:
    """It ends in a line feed alone, yet a cell that holds a carriage return is quoted too."""
    line = io.StringIO()
    csv.writer(line).writerow(cells)
    return line.getvalue()[:-2] + "\n"


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write(csv_line(columns))
        file.writelines(csv_line(map(row.get, columns)) for row in rows)
