import pytest

import dse
from benchmarks.check_results import check_results
from benchmarks.tables.result_rows import get_core_row
from dse.evaluation.target_loader import TargetLoader
from dse.results.csv_file import format_csv
from dse.results.frame import convert_to_frame


@pytest.fixture(name="current_row")
def build_current_row():
    provenance = TargetLoader().get_provenance(dse.load_design({"target": "ecp5-25k"}))
    return {**get_core_row("boot"), **provenance}


def check_rows(directory, *rows):
    (directory / "results.csv").write_text(format_csv(convert_to_frame(rows)), encoding="utf-8")
    return check_results(directory)


def test_current_rows_pass_and_file_without_flow_is_listed(tmp_path, current_row, capsys):
    (tmp_path / "commands.csv").write_text("command,seconds\ninit,0.1\n")
    assert check_rows(tmp_path, current_row) == 0
    output = capsys.readouterr().out
    assert "results.csv on ecp5-25k: current" in output
    assert "commands.csv: not checked, since it records no flow hash" in output


def test_stale_row_is_named(tmp_path, current_row, capsys):
    assert check_rows(tmp_path, current_row, {**current_row, "study": "old", "flow": "flow-0"}) == 1
    assert "on ecp5-25k: stale, 1 of 2 rows (old)" in capsys.readouterr().out


def test_unavailable_library_is_reported_and_does_not_pass(tmp_path, current_row, capsys):
    absent_row = {**get_core_row("smallest"), "target": str(tmp_path / "absent.lib")}
    assert check_rows(tmp_path, absent_row, current_row) == 2
    assert "absent.lib: not checked, since the library is unavailable" in capsys.readouterr().out
    assert check_rows(tmp_path, absent_row, {**current_row, "flow": "flow-0"}) == 1
