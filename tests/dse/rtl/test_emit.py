import re
import shutil
import subprocess

import pytest
from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from dse.rtl.emit import emit_verilog, get_reset_port_name
from dse.runtime import subprocesses

PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31]


class SquareTable(wiring.Component):
    root: In(4)
    square: Out(8)

    def elaborate(self, platform):
        m = Module()
        with m.Switch(self.root):
            for root in range(16):
                with m.Case(root):
                    m.d.comb += self.square.eq(root * root)
        return m


class TableAdder(wiring.Component):
    """Outputs index² + PRIMES[index] + the RAM's word, which equals `index`."""

    index: In(4)
    total: Out(10)

    def elaborate(self, platform):
        m = Module()
        m.submodules.squares = squares = SquareTable()
        m.submodules.primes = primes = memory.Memory(shape=5, depth=len(PRIMES), init=PRIMES)
        m.submodules.ram = ram = memory.Memory(shape=4, depth=2, init=[], attrs={"no_rw_check": 1})
        prime, write, read = primes.read_port(), ram.write_port(), ram.read_port(domain="comb")
        square = Signal(8, reset_less=True)
        m.d.comb += squares.root.eq(self.index), prime.addr.eq(self.index)
        m.d.comb += write.en.eq(1), write.data.eq(self.index), write.addr.eq(self.index)
        m.d.sync += square.eq(squares.square), self.total.eq(square + prime.data + read.data)
        m.d.comb += read.addr.eq(self.index)
        return m


@pytest.fixture(scope="module", name="verilog")
def emit_table_adder():
    return emit_verilog(TableAdder(), "tables").verilog


def test_verilog_is_deterministic_without_initial_values_or_source_locations(verilog):
    assert emit_verilog(TableAdder(), "tables").verilog == verilog
    assert re.findall(r"^module (\w+)", verilog, re.M) == ["tables", "tables__squares"]
    assert not re.search(r"initial|reg .*=|\.py|\.cc", verilog)


def test_ports_follow_signature_order(verilog):
    assert re.findall(r"(?m)^  (?:in|out)put .* (\w+),?$", verilog)[:4] == ["clk", "rst", "index", "total"]


def test_unknown_reset_style_is_rejected():
    with pytest.raises(KeyError, match="asynchronous"):
        get_reset_port_name("asynchronous")


def test_yosys_infers_memories_with_their_attributes(verilog, tmp_path):
    (tmp_path / "design.v").write_text(verilog)
    script = "read_verilog design.v; proc; opt; memory -nomap\n"
    script += "select -count t:$mem_v2; select -count t:$mem_v2 a:no_rw_check %i"
    assert re.findall(r"(\d+) objects", subprocesses.run_yosys("memories", script, tmp_path)) == ["3", "1"]


def test_transparent_read_registers_only_the_address():
    class TransparentRam(wiring.Component):
        address: In(2)
        word: In(32)
        stored: Out(32)

        def elaborate(self, platform):
            m = Module()
            m.submodules.ram = ram = memory.Memory(shape=32, depth=4, init=[])
            write = ram.write_port()
            read = ram.read_port(transparent_for=[write])
            m.d.comb += write.en.eq(1), write.data.eq(self.word), write.addr.eq(self.address)
            m.d.comb += read.addr.eq(~self.address), self.stored.eq(read.data)
            return m

    assert re.findall(r"reg \[(\d+):0\] \S+;", emit_verilog(TransparentRam(), "ram").verilog) == ["1"]


@pytest.mark.skipif(not shutil.which("iverilog"), reason="needs iverilog")
def test_verilog_simulates_from_unknown_state(verilog, tmp_path):
    bench = """
    module bench;
      reg clk = 0; reg [3:0] index = 0; wire [9:0] total;
      tables dut(.clk(clk), .rst(1'b0), .index(index), .total(total));
      initial repeat (11) begin repeat (4) #1 clk = !clk; #1 $display(total); index = index + 1; end
    endmodule
    """
    (tmp_path / "bench.v").write_text(verilog + bench)
    subprocess.run(["iverilog", "-g2005", "bench.v"], cwd=tmp_path, check=True)
    outputs = subprocess.check_output(["vvp", "a.out"], cwd=tmp_path, text=True).split()
    assert outputs == [str(index**2 + prime + index) for index, prime in enumerate(PRIMES)]
