"""The public API, as the manual and the notebooks use it."""

import re
from pathlib import Path

import pytest

import dse

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", dse.__all__)
def test_public_name_exists_and_is_documented(name):
    assert getattr(dse, name).__name__ == name
    assert re.search(rf"`(dse\.)?{name}\b", MANUAL)
