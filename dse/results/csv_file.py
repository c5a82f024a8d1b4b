"""Reading and writing `results.csv`, which may have been saved by a spreadsheet or concatenated."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd

from dse.errors import InputError, error_context
from dse.metrics import AREA_METRICS, METRICS
from dse.results.cells import compile_number_pattern, parse_text_cell
from dse.results.filtering import filter_results
from dse.results.frame import migrate_frame
from dse.results.record import ResultSource, ResultStatus
from dse.results.row import COLUMNS, INTEGER_COLUMNS, NUMERIC_COLUMNS, CellValue
from dse.runtime.files import translate_read_errors
from dse.study.migrations import MIGRATIONS, require_supported_version
from dse.study.parser import DEFAULTS
from dse.study.schema import KINDS, OPTIONS

RESULTS_FILE = "results.csv"

#: A header has a `status` cell, and the group is the delimiter after it.
_HEADER_PATTERN = re.compile(r'(?i)(?:^|[,;\t])[ "]*status[ "]*([,;\t])')
#: Text that a spreadsheet would evaluate as a formula is escaped with an apostrophe, as is escaped text.
_FORMULA_PATTERN = r"('*[=+\-@\t\r])"
_SOURCES = frozenset(ResultSource)
_IDENTITY_COLUMNS = ("status", "source", *DEFAULTS)
#: The metrics that are positive in every `ok` row.
_TIMING_METRICS = ("clock_mhz", "cycles_mean", "cycles_worst", "latency_us", "latency_worst_us")


def format_csv(frame: pd.DataFrame) -> str:
    """Return `frame` as the text of a `results.csv` in the current format."""
    frame = migrate_frame(frame)
    for column in frame.columns:
        if column in INTEGER_COLUMNS:
            frame[column] = frame[column].astype(float).round().astype("Int64")
        elif column not in NUMERIC_COLUMNS:
            cells = frame[column].astype("string")
            frame[column] = cells.str.replace(f"^{_FORMULA_PATTERN}", r"'\1", regex=True)
    return frame.to_csv(index=False, lineterminator="\n")


def read_results(path: str | Path, where: Mapping[str, object] | None = None) -> pd.DataFrame:
    """Return the rows of the `results.csv` at, or in the directory, `path`, in the current format.

    `where` keeps the rows that have the given value in each given column.
    """
    path = Path(path) / RESULTS_FILE if Path(path).is_dir() else Path(path)
    with translate_read_errors(path), error_context(path), path.open(encoding="utf-8", newline="") as file:
        # Each of several concatenated files may begin with a byte order mark.
        sections = _read_sections(line.removeprefix("\ufeff") for line in file)
        frames = [section.parse_frame() for section in sections if section.line_numbers]
        if not frames:
            raise InputError("there are no rows below the header")
        results = pd.concat(frames)
        _require_cells(results)
        return filter_results(results, where or {})


class _CsvSection:
    """A header and its rows. Cells are dictionary-encoded, so that each distinct text is parsed once."""

    def __init__(self, columns: list[str], header_line_number: int, delimiter: str) -> None:
        self.columns = columns
        self.line_numbers: list[int] = []
        self._header_line_number = header_line_number
        self._delimiter = delimiter
        self._dictionaries: list[dict[str, int]] = [defaultdict(count().__next__) for _ in columns]
        self._codes = array("I")

    def append_row(self, cells: list[str], line_number: int) -> None:
        self._codes.fromlist(list(map(getitem, self._dictionaries, cells, strict=True)))
        self.line_numbers.append(line_number)

    def parse_frame(self) -> pd.DataFrame:
        """Return the rows in the current format, indexed by line number."""
        codes = np.asarray(self._codes).reshape(-1, len(self.columns))
        encoded = dict(zip(self.columns, zip(self._dictionaries, codes.T, strict=True), strict=True))
        # Spreadsheets that write decimal commas delimit cells with semicolons.
        numbers = (text for column in NUMERIC_COLUMNS if column in encoded for text in encoded[column][0])
        has_comma = self._delimiter == ";" and any(re.fullmatch(r"\d+,\d+", text) for text in numbers)
        index = pd.Index(self.line_numbers)

        def parse_column(column: str) -> pd.Series:
            values = self._parse_cells(column, *encoded[column], "," if has_comma else ".")
            return pd.Series(values, index, dtype=values.dtype, copy=False)

        # The version is checked first, since a newer format may have other columns and values.
        versions = parse_column("format").dropna() if "format" in encoded else pd.Series()
        for line_number, version in versions.drop_duplicates().items():
            with error_context(f"line {line_number}, format"):
                require_supported_version(int(version))
        self._require_columns(int(max(versions, default=1)))
        columns = {column: parse_column(column) for column in COLUMNS if column in encoded}
        return migrate_frame(pd.DataFrame(columns, copy=False))[list(COLUMNS)]

    def _require_columns(self, version: int) -> None:
        later_columns = {added.key for added in MIGRATIONS if added.version > version}
        required = [key for key in (*_IDENTITY_COLUMNS, *OPTIONS, *METRICS) if key not in later_columns]
        with error_context(f"line {self._header_line_number}"):
            if missing := [column for column in required if column not in self.columns]:
                raise InputError(f"no column {', '.join(missing[:4])}; restore it, or run the study again")
            if repeated := [column for column in COLUMNS if self.columns.count(column) > 1]:
                raise InputError(f"the column {repeated[0]} appears twice")

    def _parse_cells(
        self, column: str, texts: Iterable[str], codes: np.ndarray, decimal_mark: str
    ) -> np.ndarray:
        """Return the values of `column`, whose cells are the distinct `texts` at the indices `codes`."""
        is_numeric, number_pattern = column in NUMERIC_COLUMNS, compile_number_pattern(column, decimal_mark)
        values: list[CellValue] = []
        try:
            for text in map(str.strip, texts):
                if not text:
                    values.append(None)
                elif not is_numeric:
                    values.append(parse_text_cell(column, re.sub(f"^'{_FORMULA_PATTERN}", r"\1", text)))
                elif number_pattern.fullmatch(text):
                    values.append(float(text.replace(",", ".")))
                else:
                    raise InputError(
                        f"{text!r} is not a plain number; save it without units or thousands separators"
                    )
        except InputError as error:
            line_number = self.line_numbers[np.argmax(codes == len(values))]
            raise InputError(f"line {line_number}, {column}: {error}") from None
        return np.array(values, dtype=float if is_numeric else object)[codes]


def _read_sections(lines: Iterator[str]) -> list[_CsvSection]:
    """Return a section for each header in `lines`. Lines above the first header are skipped as a title."""
    matches = ((number, _HEADER_PATTERN.search(line)) for number, line in enumerate(lines, 1))
    first_line_number, match = next(((number, match) for number, match in matches if match), (0, None))
    if match is None:
        raise InputError("no header with a status column; give the results.csv of `dse sweep` or `explore`")
    reader = csv.reader(chain([match.string], lines), delimiter=match[1])
    sections: list[_CsvSection] = []
    line_number, width, source_index = first_line_number, -1, 0
    try:
        for cells in reader:
            # The first test is the fast path for a row as it was written.
            if len(cells) == width and cells[source_index] in _SOURCES:
                sections[-1].append_row(cells, line_number)
            elif {"status", "source"} <= set(names := [cell.strip().casefold() for cell in cells]):
                sections.append(_CsvSection(names, line_number, match[1]))
                width, source_index = len(names), names.index("source")
            elif not sections:
                raise InputError(f"line {line_number}: no column source; restore it, or run the study again")
            elif len(cells) == width and (names[source_index] or names[sections[-1].columns.index("status")]):
                sections[-1].append_row(cells, line_number)
            elif any(names):
                widths = f" (it has {len(cells)} cells, and the header has {width})" * (len(cells) != width)
                raise InputError(f"line {line_number} is not a row of results{widths}; repair or delete it")
            line_number = first_line_number + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line_number} is not valid CSV: {error}") from None
    return sections


def _require_cells(results: pd.DataFrame) -> None:
    """Reject an empty cell that would drop its row from a ranking, or give its design a default value."""

    def reject_rows(is_invalid: pd.Series, column: str, problem: str = "the cell is empty") -> None:
        if is_invalid.any():
            raise InputError(
                f"line {is_invalid.idxmax()}, {column}: {problem}; restore it, or delete the row"
            )

    for column in _IDENTITY_COLUMNS:
        reject_rows(results[column].isna(), column)
    is_ok = results["status"] == ResultStatus.OK
    for column in ("model_library", "flow"):
        reject_rows(is_ok & results[column].isna(), column)
    for key, option in OPTIONS.items():
        if not option.is_optional or key == "inverter.algorithm":
            has_table = results["kind"].isin([kind for kind in KINDS if option.table in KINDS[kind]])
            reject_rows(is_ok & has_table & results[key].isna(), key)
    problem = "an ok row needs a positive number"
    for key in _TIMING_METRICS:
        reject_rows(is_ok & ~(results[key] > 0), key, problem)
    reject_rows(is_ok & (results["kind"] == "core") & ~(results["rate_per_s"] > 0), "rate_per_s", problem)
    has_area = (results[list(AREA_METRICS)] > 0).any(axis=1)
    reject_rows(is_ok & ~has_area, " or ".join(AREA_METRICS), problem)
