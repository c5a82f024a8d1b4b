import pickle
import random

import pytest
from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from dse.errors import InputError, ToolError
from dse.flows.fpga.target import get_fpga_target
from dse.rtl.emit import emit_verilog
from dse.rtl.source import Rtl


class SquareAccumulator(wiring.Component):
    factor: In(18)
    total: Out(40)

    def elaborate(self, platform):
        m = Module()
        operand = Signal(18, reset_less=True)
        m.d.sync += operand.eq(self.factor), self.total.eq(self.total + operand * operand)
        return m


class SumOfSquares(wiring.Component):
    address: In(9)
    total: Out(40)

    def elaborate(self, platform):
        m = Module()
        m.submodules.rom = rom = memory.Memory(
            shape=18, depth=512, init=random.Random(0).sample(range(2**18), 512)
        )
        m.submodules.mac = mac = SquareAccumulator()
        read_port = rom.read_port()
        m.d.comb += read_port.addr.eq(self.address), mac.factor.eq(read_port.data), self.total.eq(mac.total)
        return m


def test_routed_metrics_exclude_harness(tmp_path):
    result = get_fpga_target("ecp5-25k").implement_rtl(
        emit_verilog(SumOfSquares(), "top"), "ripple", tmp_path
    )
    assert (result.ffs, result.dsps, result.brams) == (18 + 40, 1, 1)
    assert result.conditions["harness_ffs"] == 1 + 9 + 40
    assert result.area_by_unit == {"mac": 40}
    assert 40 <= result.luts <= 46
    assert [name for name, _ in result.critical_path] == ["mac.operand", "mac", "total"]
    assert sum(ns for _, ns in result.critical_path) == pytest.approx(result.min_period_ns, abs=0.05)
    assert f"{1000 / result.min_period_ns:.2f} MHz" in (tmp_path / "nextpnr.log").read_text()
    assert "MULT18X18D" in (tmp_path / "netlist.v").read_text()


def test_oversized_design_error_names_resource(tmp_path):
    rtl = Rtl(
        "top", "module top(input clk, input [107:0] a, b, output [215:0] y); assign y = a * b; endmodule"
    )
    with pytest.raises(ToolError, match="does not fit ecp5-25k: it needs 36 DSP blocks of its 28"):
        get_fpga_target("ecp5-25k").implement_rtl(rtl, "ripple", tmp_path)


def test_fingerprint_survives_pickling_and_depends_on_device():
    target = get_fpga_target("ECP5 45K")
    assert (
        pickle.loads(pickle.dumps(target)).fingerprint
        == target.fingerprint
        != get_fpga_target("ecp5-25k").fingerprint
    )


def test_unknown_device_error_lists_devices():
    with pytest.raises(InputError, match="ecp5-85k"):
        get_fpga_target("ice40")
