"""From an Amaranth design to a bitstream for the ULX3S, with Yosys and nextpnr."""

import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from amaranth import ClockDomain, Elaboratable, Module, Signal
from amaranth.back import rtlil
from pyosys import libyosys


def build_ecp5_bitstream(
    board: Elaboratable, ports: Sequence[Signal], device: str, constraints: Path, output_directory: Path
) -> None:
    """Write `output_directory`/top.bit, and nextpnr's report.json, for `board` with `clk` and `ports`.

    `device` is `25k`, `45k` or `85k`, and `constraints` is an LPF file. A missed clock is an error.
    """
    output_directory.mkdir(exist_ok=True)
    # A failed build must not leave the bitstream of an earlier design.
    (output_directory / "top.bit").unlink(missing_ok=True)
    # FPGA configuration initialises every register, so no reset is needed.
    m = Module()
    m.domains.sync = sync = ClockDomain(reset_less=True)
    m.submodules.board = board
    (output_directory / "top.il").write_text(rtlil.convert(m, ports=[sync.clk, *ports]))
    netlist = libyosys.Design()
    libyosys.run_pass(f'read_rtlil "{output_directory}/top.il"', netlist)
    libyosys.run_pass(f'synth_ecp5 -top top; write_json "{output_directory}/top.json"', netlist)
    shutil.copy(constraints, output_directory / "top.lpf")
    files = ["--json", "top.json", "--lpf", "top.lpf", "--textcfg", "top.config", "--report", "report.json"]
    for tool, *arguments in (
        ["yowasp-nextpnr-ecp5", f"--{device}", "--package", "CABGA381", *files],
        ["yowasp-ecppack", "--compress", "top.config", "top.bit"],
    ):
        subprocess.run(
            [Path(sysconfig.get_path("scripts"), tool), *arguments], cwd=output_directory, check=True
        )
