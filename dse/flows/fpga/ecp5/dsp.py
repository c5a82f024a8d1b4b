"""Instantiation and placement of the ECP5's 18×18 multipliers."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from dse.flows.fpga.family import FpgaDevice
from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.sum_extraction import Word
from dse.flows.word_netlist import Operation
from dse.runtime import subprocesses

DSP_CELL = "MULT18X18D"
DSP_WIDTH = 18
#: nextpnr places all DSP blocks in one row, which has enough routing tracks for only this many.
_MAX_UNCONSTRAINED_DSPS = 16


def add_multiplier(netlist: FpgaNetlist, a: Word, b: Word) -> tuple[Operation, list[int]]:
    """Add an unregistered DSP block for `a` × `b`, and return it and its 36 product bits."""
    inputs: dict[str, int] = {}
    for port, operand in (("A", a), ("B", b)):
        inputs |= {f"{port}{index}": operand.bit(index) for index in range(DSP_WIDTH)}
        inputs |= {f"SIGNED{port}": int(operand.signed), f"SOURCE{port}": 0}
    inputs |= {f"C{index}": 0 for index in range(DSP_WIDTH)}
    outputs = {f"P{index}": netlist.add_net() for index in range(2 * DSP_WIDTH)}
    return netlist.add_cell(DSP_CELL, inputs, outputs), list(outputs.values())


def constrain_dsps(netlist: FpgaNetlist, device: FpgaDevice, command: Sequence[str], directory: Path) -> None:
    """Assign the DSP blocks to the central sites of all rows, in the order of the longer operand's limbs.

    The products of one limb are then in one column, near the part of the carry chain that adds them.
    `command` runs nextpnr for `device`.
    """
    dsps = netlist.find_cells(DSP_CELL)
    if len(dsps) <= _MAX_UNCONSTRAINED_DSPS:
        return
    lsb_ports = sorted(("A0", "B0"), key=lambda port: -len({dsp.inputs[port][0] for dsp in dsps}))
    # Yosys numbers the nets of a register consecutively. Keys are padded strings, as constants are strings.
    dsps.sort(key=lambda dsp: [f"{dsp.inputs[port][0]:>9}" for port in lsb_ports])
    sites = _list_dsp_sites(device.capacity.dsps, command, directory)
    sites.sort(key=lambda site: list(map(int, re.findall(r"\d+", site))))
    for dsp, site in zip(dsps, sites[(len(sites) - len(dsps)) // 2 :], strict=False):
        dsp.attributes["BEL"] = site


def _list_dsp_sites(site_count: int, command: Sequence[str], directory: Path) -> list[str]:
    """Return the names of all DSP sites by placing `site_count` blocks, since nextpnr cannot list them."""
    cells = {f"dsp{index}": {"type": DSP_CELL, "connections": {}} for index in range(site_count)}
    (directory / "dsps.json").write_text(json.dumps({"modules": {"dsps": {"cells": cells}}}))
    options = ["--placer", "sa", "--no-route", "--json", "dsps.json", "--write", "sites.json"]
    subprocesses.run("sites", [*command, *options], directory)
    [module] = json.loads((directory / "sites.json").read_bytes())["modules"].values()
    return [module["cells"][name]["attributes"]["NEXTPNR_BEL"] for name in cells]
