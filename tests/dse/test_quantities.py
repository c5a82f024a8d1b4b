import pytest
from hypothesis import given
from hypothesis import strategies as st

from dse.errors import InputError
from dse.quantities import MICROSECONDS, format_clock, parse_clock, parse_quantity


@pytest.mark.parametrize(
    "text", ["250MHz", "250 mhz", " 250\u00a0MHZ ", "4 ns", "4000ps", "0.25 GHz", "2.5e8 Hz"]
)
def test_parse_clock_accepts_equivalent_spellings(text):
    assert parse_clock(text) == 250


@pytest.mark.parametrize("text", ["1000 us", "1 ms", "1000 µs", "1000 μs", "1_000us", ".001 s"])
def test_parse_quantity_accepts_equivalent_spellings(text):
    assert parse_quantity(text, MICROSECONDS)[0] == 1000


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (250, 'no unit; write it as "250 MHz"'),
        ("83,3 MHz", "decimal point"),
        ("1,000 MHz", "no thousands separator"),
        ("250 kGE", "MHz, GHz"),
        ("-5 MHz", "not a number"),
        ("0 ns", "not between"),
        ("fast", '"max"'),
    ],
)
def test_parse_clock_rejects_invalid_values(value, message):
    with pytest.raises(InputError, match=message):
        parse_clock(value)


@given(st.floats(0.1, 1e5))
def test_formatted_clock_round_trips(period):
    clock = parse_clock(f"{period} ns")
    assert parse_clock(format_clock(clock)) == clock
