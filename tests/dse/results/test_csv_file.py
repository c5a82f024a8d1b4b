import csv
import io
import re
import tomllib
from functools import cache
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import dse
from dse.cli import output
from dse.report.html import render_report
from dse.report.panels import build_panels
from dse.results.csv_file import format_csv
from dse.results.frame import convert_to_rows
from dse.results.row import COLUMNS
from tests.support.results import FORMAT_1_DIRECTORY, build_synthetic_results

#: The columns in which any text is valid.
FREE_TEXT_COLUMNS = {"domain", "result_range", "recipe", "conditions", "tools", "log", "study", "energy_note"}


@pytest.fixture(name="results")
def build_results():
    cells = {"study": '=cmd|"x"', "model_library": True}
    return build_synthetic_results(
        ("32x32", 80.5, 100_000, 83.3, cells), ("64x64", 150, 40_000, 100, {"study": "'=1"})
    )


def read_csv_text(directory, text, **options):
    (directory / "results.csv").write_bytes(text.encode())
    return dse.read_results(directory, **options)


def resave_csv(text, delimiter=",", convert_cell=str, **options):
    buffer = io.StringIO()
    rows = (map(convert_cell, row) for row in csv.reader(io.StringIO(text)))
    csv.writer(buffer, delimiter=delimiter, **options).writerows(rows)
    return buffer.getvalue()


def convert_to_decimal_comma(cell):
    return re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell)


@cache
def load_toy_results():
    """Return the stored toy results as CSV in the current format, and the index of the chosen row."""
    results = dse.read_results(FORMAT_1_DIRECTORY)
    return format_csv(results), dse.choose(results).shortlist.index[0]


def replace_cell(column, text):
    """Return the toy results with `text` in `column` of the chosen row, and that row's line number."""
    original, index = load_toy_results()
    rows = list(csv.reader(io.StringIO(original)))
    rows[index + 1][COLUMNS.index(column)] = text
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue(), index + 2


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + resave_csv(text) + ",,,\r\n\r\n",
        lambda text: "My results\n\n" + resave_csv(text, "\t"),
        lambda text: resave_csv(text, ";", convert_to_decimal_comma),
        lambda text: resave_csv(text.replace(",80.5,", ",8.05e1,"), ";", convert_to_decimal_comma),
        lambda text: text.replace("True", "TRUE").replace("status", "Status"),
        lambda text: pd.read_csv(io.StringIO(text)).to_csv(),
    ],
)
def test_results_round_trip_through_spreadsheet(results, tmp_path, resave):
    assert convert_to_rows(read_csv_text(tmp_path, resave(format_csv(results)))) == convert_to_rows(results)


@pytest.mark.parametrize("prefix", ["", "\ufeff"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_concatenated_files_give_all_rows(results, tmp_path, prefix, quoting):
    text = prefix + resave_csv(format_csv(results), quoting=quoting)
    assert convert_to_rows(read_csv_text(tmp_path, 2 * text)) == 2 * convert_to_rows(results)


def test_formula_cells_are_escaped(results):
    assert [row["study"] for row in csv.DictReader(io.StringIO(format_csv(results)))] == [
        '\'=cmd|"x"',
        "''=1",
    ]


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda text: text.replace(",80000,", ',"80,000",'), "line 3, cycles_worst: '80,000' is not a plain"),
        (lambda text: text.replace(",80000,", ",80.000,"), "line 3, cycles_worst"),
        (lambda text: resave_csv(text, ";").replace(";80.5;", ";80,5;"), "line 3, area_kge: '150.0'"),
        (lambda text: text.replace("area_kge", "area", 1), "line 1: no column area_kge"),
        (lambda text: text.replace("core.other_keys", "other", 1), "line 1: no column core.other_keys"),
        (lambda text: text.replace("source", "origin", 1), "line 1: no column source"),
        (lambda text: text.replace("recipe", "flow", 1), "line 1: the column flow appears twice"),
        (lambda text: text.replace("\ncore,", "\ncore.,", 1), "line 2, kind: unknown kind 'core.'"),
        (lambda text: text.replace(",ok,", ",okay,", 1), "line 2, status: unknown status 'okay'"),
        (
            lambda text: text.replace(",measured,", ",measure,", 1),
            "line 2, source: .* did you mean 'measured'",
        ),
        (lambda text: text + "Total,,,230.5\n", "line 4 is not a row"),
        (lambda text: "Title\n\n" + text + "Total,,,230.5\n", "line 6 is not a row"),
        (lambda text: text.replace("\n", "\n,,\n\n", 1).replace(",80000,", ",x,"), "line 5, cycles_worst"),
        (lambda text: text.replace("cmd", "c\nmd").replace(",80000,", ",x,"), "line 4, cycles_worst"),
        (lambda text: text + text.replace(",80000,", ",x,"), "line 6, cycles_worst"),
        (lambda text: text + "Total" + "," * text.splitlines()[0].count(","), "line 4 is not a row"),
        (lambda text: text[:-20], "line 3 is not a row"),
        (lambda text: text + '"' + "x" * 200_000, "line 4 is not valid CSV"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: 'curve = "P-256"', "no header"),
    ],
)
def test_corrupt_file_error_names_location(results, tmp_path, corrupt, message):
    with pytest.raises(dse.InputError, match=message):
        read_csv_text(tmp_path, corrupt(format_csv(results)))


@pytest.mark.parametrize("column", [column for column in COLUMNS if column not in FREE_TEXT_COLUMNS])
def test_invalid_cell_error_names_line_and_column(tmp_path, column):
    text, line_number = replace_cell(column, "see mail")
    with pytest.raises(dse.InputError, match=f"line {line_number}, {column}: "):
        read_csv_text(tmp_path, text)


@pytest.mark.parametrize(
    "column",
    ["kind", "status", "source", "curve", "target", "clock", "multiplier.word", "area_kge", "rate_per_s"],
)
def test_empty_required_cell_error_names_line_and_column(tmp_path, column):
    text, line_number = replace_cell(column, "")
    with pytest.raises(dse.InputError, match=f"line {line_number}, {column}"):
        read_csv_text(tmp_path, text)


@settings(max_examples=60)
@given(
    column=st.sampled_from(COLUMNS),
    cell=st.sampled_from(
        ["", "0", "-1", "1e99", "9" * 400, "nan", "auto", "true", "{", "{}", "[]", "a=0", "a/b", "$^$"]
    )
    | st.text(st.characters(exclude_categories=["Cs"]), max_size=8),
)
@example(column="known_key_us", cell="")
@example(column="goal", cell="minimize=luts")
def test_damaged_cell_gives_location_or_valid_choice_and_report(tmp_path_factory, column, cell):
    directory = tmp_path_factory.mktemp("results")
    text, line_number = replace_cell(column, cell)
    try:
        results = read_csv_text(directory, text)
    except dse.InputError as error:
        assert f"line {line_number}, {column}" in str(error)
        return
    try:
        choice = dse.choose(results, mixed=True)
    except dse.InputError as error:
        assert "these results have no" in str(error)
        choice = None
    if choice:
        output.print_choice(choice, None, as_json=False)
    if choice and choice.row:
        assert tomllib.loads(choice.write(directory / "chosen.toml").read_text("utf-8"))["kind"] == "core"
    assert "<h2>Fronts</h2>" in render_report(results, choice, build_panels(results, choice))


def test_read_results_applies_where(results, tmp_path):
    filtered = read_csv_text(tmp_path, format_csv(results), where={"multiplier.word": "64X64"})
    assert list(filtered["area_kge"]) == [150]


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[3].glob("results/*/results.csv")), ids=lambda path: path.parent.name
)
def test_committed_results_are_read_whole(path):
    assert list(dse.read_results(path)["status"]) == list(pd.read_csv(path)["status"])
