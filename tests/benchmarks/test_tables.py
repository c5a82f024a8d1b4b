import pytest

from benchmarks.tables import headline
from benchmarks.tables.markdown import fill_markers, format_table


def test_markers_take_tables_and_phrases():
    builders = {
        "table": lambda: [["A", "B"], [1234.5, None]],
        "phrase": lambda: "three",
        "empty": lambda: [["A"]],
    }
    page = (
        "<!-- table -->\nold\n<!-- end -->\nIt has <!-- phrase --><!-- end -->.\n<!-- empty --><!-- end -->"
    )
    assert fill_markers(page, builders) == (
        "<!-- table -->\n| A | B |\n| --- | --- |\n| 1,234 |  |\n<!-- end -->\n"
        "It has <!-- phrase -->three<!-- end -->.\n<!-- empty -->\n<!-- end -->"
    )


def test_unknown_marker_is_an_error():
    with pytest.raises(KeyError, match="misspelt"):
        fill_markers("<!-- misspelt -->\n<!-- end -->", {})


def test_library_table_lists_corners_and_wire_load(monkeypatch):
    row = {
        "target": "ihp-sg13g2",
        "area_kge": 10.0,
        "area_um2": 2000.0,
        "min_period_ns": 3.0,
        "latency_us": 4000.0,
        "conditions": "corner=1.2 V, 25 °C; corner slow=1.08 V, 125 °C; wire_load=100k",
    }
    monkeypatch.setattr(headline, "read_rows", lambda _: [{"target": "nangate45"}, row])
    assert format_table(headline.build_library_table()).splitlines()[2:] == [
        "| `ihp-sg13g2` | 10 | 2,000 | 3 | 4,000 | typical: 1.2 V, 25 °C; slow: 1.08 V, 125 °C | `100k` |"
    ]


def test_stock_flow_table_compares_cores_with_published_area(tmp_path, monkeypatch):
    path = tmp_path / "stock-flow.csv"
    path.write_text(
        "design,flow,area_um2,area_kge,period_ns,cpu_seconds\n"
        "smallest,stock Yosys,8000,10.0,2.5,60\n"
        "multiplier-64x64,stock Yosys,1,1,1,1\n"
    )
    monkeypatch.setattr(headline, "STOCK_FLOW_PATH", path)
    assert format_table(headline.build_stock_flow_table()).splitlines()[2:] == [
        "| `smallest` | stock Yosys | 10 | 8,000 | 2.5 | 22.31× | 60 |",
        "| The paper's smallest | Published | 223.1 |  | 3.03 |  |  |",
    ]
