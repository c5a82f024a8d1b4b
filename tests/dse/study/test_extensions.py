"""User-defined variants, from a file or from a notebook."""

import shutil

import pytest

import dse
from dse.api.sweep import list_points
from generators.units.inverters.divstep import Divstep
from models.programs.formulas import KnezevicFormulas
from tests.support.extensions import EXAMPLE, isolate_variants  # noqa: F401

STUDY = """
extensions = "variants.py"
curve = "toy-8"
clock = "250 MHz"
multiplier = { architecture = "Quarter-Square", word = ["4x4", "8x8"] }
"""


@pytest.fixture(name="study")
def write_study(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def edit_extension(study, old, new):
    file = study.with_name("variants.py")
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_multiplier_from_file_is_swept_cached_chosen_and_exported(study, tmp_path):
    results, choice = dse.explore(study, tmp_path / "out")
    assert choice.row["multiplier.architecture"] == "quarter-square"
    assert "widen multiplier.word" in results["status"].iloc[-1]
    assert (tmp_path / "out/core/rtl/ecdsa_core.v").exists()
    assert list_points(dse.load_study(study))[0]["cached"]
    assert dse.choose(dse.read_results(tmp_path / "out")).design == choice.design
    assert dse.load_design(tmp_path / "out/chosen.toml") == choice.design


def test_extension_edit_changes_metrics(study):
    unit = {"kind": "multiplier", "multiplier.word": "8x8"}
    old = dse.load_design(study, unit)
    edit_extension(study, "(plus * plus - minus * minus)[2:]", "(a * b)")
    new = dse.load_design(study, unit)
    assert dse.measure(new)["area_kge"] < 0.9 * dse.measure(old)["area_kge"]


def test_incorrect_multiplier_in_core_is_reported_with_operands(study):
    edit_extension(study, "[dse.Row(product)]", "[dse.Row(product ^ (a.all() & b.all()))]")
    row = dse.measure(dse.load_design(study, {"multiplier.word": "8x8"}))
    assert row["status"].startswith("fails simulation: its multiplier: a = 0xff, b = 0xff: the result is")
    assert row["area_kge"] is None
    assert "a = 0x1f, b = 0x1f: the result is" in dse.check_variant("quarter-square").failures[0]


def test_example_passes_conformance_suite(study):
    dse.load_study(study)
    assert dse.check_variant("quarter-square").failures == ()


def test_incorrect_inverter_and_formulas_fail_conformance():
    @dse.register("underestimated")
    class UnderestimatedBound(Divstep):
        def worst(self, modulus):
            return super().worst(modulus) // 2

    @dse.register("mirrored")
    class Mirrored(KnezevicFormulas):
        def double(self, point):
            x, y, z = super().double(point)
            return dse.Jacobian(x, y, -1 * z)

    assert "`worst` says" in dse.check_variant("underestimated").failures[-1]
    assert "the verdict is wrong" in dse.check_variant("mirrored").failures[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("import dse", "import dse\n1 / 0", r"variants.py, line 4: ZeroDivisionError"),
        ("import dse", "import dse(", "SyntaxError"),
        ('@dse.register("quarter-square")', "", "registers no variant"),
        ('"quarter-square")', '"interleaved")', "'interleaved' cannot name a variant"),
        ("def build(", "def built(", "QuarterSquare does not implement build"),
        ("(dse.Multiplier)", "", "not a subclass of dse.Multiplier"),
    ],
)
def test_invalid_extension_error_names_cause(study, old, new, message):
    edit_extension(study, old, new)
    with pytest.raises(dse.InputError, match=message):
        dse.load_study(study)


def test_conformance_covers_formulas_specialized_for_constant_a():
    @dse.register("wrong-for-minus-three")
    class Wrong(KnezevicFormulas):
        def double(self, point):
            x, y, z = super().double(point)
            return dse.Jacobian(x, -y if self.a.equals_constant(-3) else y, z)

    assert "the verdict is wrong" in dse.check_variant("wrong-for-minus-three").failures[0]
