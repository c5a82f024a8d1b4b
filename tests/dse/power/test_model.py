"""Energy and leakage against a calculation by hand, and against OpenSTA."""

import shutil

import numpy as np
import pytest

from dse.flows.asic.annotations import CellAnnotations
from dse.flows.asic.liberty.loading import LibertyFile
from dse.power.model import NetActivity, PowerModel
from dse.power.netlist_reader import StructuralNetlist
from dse.power.tables import MissingPowerData, read_power_library
from tests.support.asic_bench import load_target
from tests.support.power import measure_opensta_power, supports_saif

LIBRARY = """library (test) {
  time_unit : "1ps"; capacitive_load_unit (1, pf); leakage_power_unit : "1uW"; nom_voltage : 9;
  voltage_map (CORE, 2); voltage_map (GROUND, 0);
  power_lut_template (by_load) { variable_1 : total_output_net_capacitance; index_1 ("0, 0.01"); }
  cell (SKIPPED) { pin (A) { comment : "}"; } }
  cell (UNUSED) { pin (A) { internal_power () { power (scalar) { values ("x"); } } } }
  cell (AND2) {
    pg_pin (VDD) { voltage_name : CORE; pg_type : primary_power; }
    cell_leakage_power : 1; leakage_power () { when : "A & Y"; value : 5; }
    pin (A) { direction : input; internal_power () { when : "!B"; power (scalar) { values ("0.004"); } } }
    pin (B) { direction : input; }
    pin (Y) {
      direction : output; function : "A & B"; related_power_pin : VDD;
      internal_power () {
        related_pin : A;
        rise_power (by_load) { values ("0.010, 0.030"); } fall_power (by_load) { values ("0.002, 0.002"); }
      }
      internal_power () { related_pin : B; power (scalar) { values ("0.020"); } }
    }
  }
}"""
NETLIST = "module top (a, b, y);\n  input a;\n  input b;\n  AND2 g (.A(a), .B(b), .Y(y));\nendmodule\n"


def read_cells(text):
    library = read_power_library([LibertyFile("test.lib", text.encode())], {"AND2", "UNUSED"})
    library.require_cells({"AND2"})
    return library.cells


def test_gate_equals_calculation_by_hand():
    netlist = StructuralNetlist(NETLIST)
    annotations = CellAnnotations(
        np.array(["u"]), np.array([0]), np.full((1, 2, 2), 5.0), np.zeros((1, 2, 2))
    )
    model = PowerModel(netlist, annotations, {"AND2": ["Y"]}, read_cells(LIBRARY), np.zeros(5, bool))
    # The nets are the constants, a, b and y.
    analysis = model.analyze_activity(
        NetActivity(np.array([0, 0, 0.4, 0.2, 0.1]), np.array([0, 1, 0.5, 0.75, 0.375]))
    )
    input_fj = 0.25 * 4
    # A is weighted by 0.4 · P(B) = 0.3, and B by 0.2 · P(A) = 0.1. The load is 5 fF, at 2 V.
    output_fj = 0.75 * (20 + 2) / 2 + 0.25 * 20 + 5 * 2**2 / 2
    assert analysis.toggle_energy == pytest.approx([0, 0, input_fj, 0, output_fj])
    assert analysis.cycle_energy == pytest.approx([0.4 * input_fj + 0.1 * output_fj])
    assert analysis.leakage == pytest.approx([(0.375 * 5 + 0.625 * 1) / 1000])


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("internal_", "no internal_power tables for the cell AND2"),
        ("leakage_", "no leakage power for the cell AND2"),
        ("nom_", "no supply voltage for the cell AND2"),
    ],
)
def test_missing_data_is_named(removed, message):
    with pytest.raises(MissingPowerData, match=message):
        read_cells(LIBRARY.replace(removed, ""))


def test_malformed_table_is_named():
    with pytest.raises(
        MissingPowerData, match="power tables of the cell AND2: a rise_power table does not have the size"
    ):
        read_cells(LIBRARY.replace("0.010, 0.030", "0.010"))


@pytest.mark.parametrize("target", ["generic45", "nangate45", "ihp-sg13g2", "sky130hd", "gf180", "asap7"])
def test_power_equals_opensta(target, tmp_path):
    if not (shutil.which("sta") and supports_saif("sta")):
        pytest.skip("needs an OpenSTA that reads SAIF")
    load_target(target)
    row, power_mw = measure_opensta_power({"curve": "toy-8", "target": target, "clock": "max"}, tmp_path)
    assert row["power_mw"] == pytest.approx(power_mw, rel=0.02)
