import pytest

import dse
from dse.results.filtering import filter_results
from tests.support.results import build_synthetic_results


@pytest.fixture(name="results", scope="module")
def build_results():
    cells = {"curve": "P-384", "target": '{files = ["a.lib"]}', "core.overlap": False, "study": "Secure boot"}
    return build_synthetic_results(("32x32", 80, 1000, 250), ("64x64", 150, 400, 83.3, cells))


@pytest.mark.parametrize(
    ("where", "area_kge"),
    [
        ({"multiplier.word": "64X64"}, 150),
        ({"curve": "secp256r1"}, 80),
        ({"curve": "PRIME256V1"}, 80),
        ({"curve": "nistp384"}, 150),
        ({"clock_mhz": 250}, 80),
        ({"clock_mhz": "0.0833 GHz"}, 150),
        ({"clock": "250MHz"}, 80),
        ({"clock": "4 ns"}, 80),
        ({"cycles_worst": "800.0"}, 150),
        ({"core.overlap": False}, 150),
        ({"target": {"files": ["a.lib"]}}, 150),
        ({"Study": "secure-boot"}, 150),
        ({"core.window": 2.0, "area_kge": 80}, 80),
    ],
)
def test_where_matches_equivalent_spellings(results, where, area_kge):
    assert list(filter_results(results, where)["area_kge"]) == [area_kge]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"clock_mhz": 251}, "clock_mhz=251: no row has this value; the column has 250, 83.3"),
        ({"clock_mhz": "fast"}, "is not a number"),
        ({"curve": "secp521r1"}, "unknown curve 'P-521'.* P-256, P-384"),
        ({"clok": "max"}, "did you mean 'clock'"),
    ],
)
def test_where_without_match_lists_values(results, where, message):
    with pytest.raises(dse.InputError, match=message):
        filter_results(results, where)
