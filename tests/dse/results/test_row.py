from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from dse.results.cells import parse_text_cell
from dse.results.record import ResultStatus
from dse.results.row import COLUMNS, extract_settings, flatten_record, format_inline_toml, parse_breakdown
from tests.support.results import build_synthetic_record

TEXT = st.text(st.characters(exclude_categories=["Cs"]), max_size=6)
SCALARS = TEXT | st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False, allow_infinity=False)
VALUES = st.recursive(
    SCALARS,
    lambda items: st.lists(items, max_size=3) | st.dictionaries(TEXT, items, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(TEXT, VALUES, max_size=3))
def test_nested_target_table_round_trips(table):
    cell = parse_text_cell("target", format_inline_toml(table))
    assert extract_settings({"target": cell}) == {"target": table}


def test_flatten_record_joins_status_and_breakdowns():
    record = replace(
        build_synthetic_record("32x32", 80, 1000, 100),
        status=ResultStatus.FAILED,
        reason="timeout",
        area_by_unit={"rom": 1.23456, "multiplier": 30.0},
        critical_path=[("rom", 0.5), ("sau", 1.0), ("rom", 0.25)],
        conditions={"slow_voltage": 1.08, "wire_load": "1K"},
    )
    row = flatten_record(record)
    assert tuple(row) == COLUMNS
    assert (row["status"], row["area_by_unit"]) == ("failed: timeout", "multiplier=30.0; rom=1.235")
    assert row["conditions"] == "slow_voltage=1.08; wire_load=1K"
    assert parse_breakdown(row["critical_path"]) == record.critical_path


def test_breakdown_accepts_unnamed_phase():
    assert parse_breakdown("=1.0; last window=92.0") == [("", 1), ("last window", 92)]
