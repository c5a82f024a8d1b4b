from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from generators.bus.wrapper import BUSES
from tests.support.bundles import ALL_PORTS_DESIGN, HASH_KEYS, build_test_bundle, require_programs


@require_programs("iverilog")
@pytest.mark.parametrize("bus", BUSES)
def test_wrapper_conforms_to_third_party_bus_model(tmp_path, monkeypatch, bus):
    rtl, runner = build_test_bundle(ALL_PORTS_DESIGN | HASH_KEYS, bus=bus).rtl, get_runner("icarus")
    (tmp_path / "core.v").write_text(rtl.verilog)
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    runner.build(
        sources=[tmp_path / "core.v"], hdl_toplevel=rtl.top, build_dir=tmp_path, timescale=("1ns", "1ps")
    )
    environment = {"BUS": bus, "COCOTB_LOG_LEVEL": "WARNING"}
    results = runner.test("tests.dse.export.cocotb_bench", rtl.top, extra_env=environment)
    assert get_results(results) == (4, 0)
