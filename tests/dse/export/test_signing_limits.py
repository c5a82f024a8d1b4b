"""The datasheet of a signing core states the limits of the defences that it has, and claims no others."""

import pytest

from dse.export.bundle import render_bundle
from tests.support.bundles import ALL_PORTS_DESIGN, DEFENDED_DESIGN, build_test_bundle

WARNINGS = ("needs a fresh nonce", "no defence against power", "no defence against fault injection")
CLAIMS = (
    "derived by RFC 6979",
    "The hash is not masked",
    "always repeat after a reset",
    "only if it verifies",
)


@pytest.mark.parametrize(
    ("design", "present", "absent"),
    [(ALL_PORTS_DESIGN, WARNINGS, CLAIMS), (DEFENDED_DESIGN, CLAIMS, WARNINGS)],
)
def test_datasheet_matches_defences(design, present, absent):
    datasheet = render_bundle(build_test_bundle(design))["datasheet.md"]
    assert [text for text in (*present, *absent) if text in datasheet] == list(present)
    assert "no measurement of silicon" in datasheet
