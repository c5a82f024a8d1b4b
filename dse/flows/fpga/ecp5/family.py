"""The ECP5's devices, primitives and tool settings."""

from dse.flows.fpga.ecp5 import dsp, scripts
from dse.flows.fpga.ecp5.carry_chains import add_carry_chain
from dse.flows.fpga.ecp5.packing import pack_luts_into_chains
from dse.flows.fpga.family import (
    FpgaDevice,
    FpgaFamily,
    FpgaPrimitives,
    FpgaResources,
    NextpnrBackend,
    SynthesisSteps,
)
from dse.flows.fpga.netlist import FpgaNetlist
from dse.flows.word_netlist import Bit

_CAPACITIES = {
    "25k": FpgaResources(luts=24288, ffs=24288, dsps=28, brams=56),
    "45k": FpgaResources(luts=43848, ffs=43848, dsps=72, brams=108),
    "85k": FpgaResources(luts=83640, ffs=83640, dsps=156, brams=208),
}


def _add_flip_flop(netlist: FpgaNetlist, clock: Bit, data: Bit, output: Bit) -> None:
    inputs = {"CLK": clock, "DI": data, "LSR": 0}
    netlist.add_cell("TRELLIS_FF", inputs, {"Q": output}, CEMUX="1 ", GSR="DISABLED")


ECP5 = FpgaFamily(
    devices={
        f"ecp5-{size}": FpgaDevice(capacity, (f"--{size}", "--package", "CABGA381"))
        for size, capacity in _CAPACITIES.items()
    },
    primitives=FpgaPrimitives(
        lut="LUT4",
        flip_flop="TRELLIS_FF",
        dsp=dsp.DSP_CELL,
        block_ram="DP16KD",
        # A distributed RAM takes four LUTs for its data and two for its write port.
        lut_counts={"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        dsp_width=dsp.DSP_WIDTH,
        min_chain_length=4,
        arrival_times={"DP16KD": 4, dsp.DSP_CELL: 5},
        add_flip_flop=_add_flip_flop,
        add_multiplier=dsp.add_multiplier,
        add_carry_chain=add_carry_chain,
    ),
    synthesis=SynthesisSteps(
        memory_commands=scripts.MEMORY_COMMANDS,
        logic_commands=scripts.LOGIC_COMMANDS,
        abc_options=scripts.ABC_OPTIONS,
        hard_block_delay_ps=4100,
        pack_cells=pack_luts_into_chains,
    ),
    nextpnr=NextpnrBackend(
        architecture="ecp5",
        speed_grade=8,
        # The static placer needs 25% less wire than the default placer, whose wide cores cannot be routed.
        # router1 takes about as long as router2, and gives a clock that is 10% faster.
        algorithm_options=("--placer", "static", "--router", "router1"),
        bel_types=("TRELLIS_COMB", "TRELLIS_FF", dsp.DSP_CELL, "DP16KD"),
        split_cell_suffix=r"\$(CCU2_COMB|DPRAM_COMB|RAMW_).*",
        constrain_placement=dsp.constrain_dsps,
    ),
)
