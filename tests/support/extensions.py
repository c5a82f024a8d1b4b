"""An extension whose multiplier depends on another module of the user's."""

from pathlib import Path

import pytest

from dse.study import extensions

EXAMPLE = Path(__file__).parents[2] / "examples/variants.py"
DESIGN = """
extensions = "variants.py"
kind = "multiplier"
curve = "toy-7"
clock = "100 MHz"
multiplier = { architecture = "quarter-square", word = "8x8" }
"""


@pytest.fixture(autouse=True)
def isolate_variants():
    """Unregister user-defined variants after each test of a module that imports this fixture."""
    yield
    extensions._registered.clear()


def write_helper(path, operator="-"):
    """Write a module whose `combine` is correct only if `operator` is `-`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"def combine(x, y):\n    return x {operator} y\n")


def write_extension(directory, statement="from helper import combine", *, operator="-", helper="helper.py"):
    """Write a design, its extension and `helper`, and return the design's path.

    The multiplier's `build` method runs `statement`, which must bind `combine`.
    """
    write_helper(directory / helper, operator)
    text = EXAMPLE.read_text().replace("plus * plus - minus * minus", "combine(plus * plus, minus * minus)")
    assert "combine(" in text
    (directory / "variants.py").write_text(text.replace("plus, minus = ", f"{statement}; plus, minus = "))
    (directory / "design.toml").write_text(DESIGN)
    return directory / "design.toml"
