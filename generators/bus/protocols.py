"""Adapters from 32-bit buses to the register block, as subordinates. Every bus output is registered."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from amaranth import Module, Mux
from amaranth.lib.wiring import Component, In, Member, Out

from generators.bus.register_block import RegisterBlock
from generators.bus.register_map import ADDRESS_BITS, WORD_BITS, WORD_BYTES
from generators.lib.naming import define_constant, name_value


class BusProtocol(NamedTuple):
    """A bus: its name in a datasheet, and the ports of a subordinate."""

    title: str
    ports: Mapping[str, Member]
    #: Adds the logic between a component with those ports and a register block.
    build_adapter: Callable[[Module, Component, RegisterBlock], None]


def _build_axi4_lite_adapter(m: Module, bus: Component, block: RegisterBlock) -> None:
    """Access `block` in the cycle of the address handshake. A write takes priority over a read."""
    accept_write = bus.s_axi_awvalid & bus.s_axi_wvalid & ~bus.s_axi_awready & ~bus.s_axi_bvalid
    accept_write &= ~block.stall
    accept_read = bus.s_axi_arvalid & ~bus.s_axi_arready & ~bus.s_axi_rvalid & ~accept_write
    name_value("accept_write", accept_write)
    name_value("accept_read", accept_read)
    m.d.sync += [
        bus.s_axi_awready.eq(accept_write),
        bus.s_axi_wready.eq(accept_write),
        bus.s_axi_arready.eq(accept_read),
        bus.s_axi_bvalid.eq(block.write | bus.s_axi_bvalid & ~bus.s_axi_bready),
        bus.s_axi_rvalid.eq(block.read | bus.s_axi_rvalid & ~bus.s_axi_rready),
    ]
    m.d.comb += [
        block.write.eq(bus.s_axi_awready),
        block.read.eq(bus.s_axi_arready),
        block.address.eq(Mux(block.write, bus.s_axi_awaddr[2:], bus.s_axi_araddr[2:])),
        block.write_data.eq(bus.s_axi_wdata),
        block.write_strobes.eq(bus.s_axi_wstrb),
    ]
    response = name_value(
        "response", Mux(block.error, define_constant("resp_slverr", 2, 2), define_constant("resp_okay", 0, 2))
    )
    with m.If(block.write):
        m.d.sync += bus.s_axi_bresp.eq(response)
    with m.If(block.read):
        m.d.sync += [bus.s_axi_rresp.eq(response), bus.s_axi_rdata.eq(block.read_data)]


def _build_apb_adapter(m: Module, bus: Component, block: RegisterBlock) -> None:
    """Access `block` in the setup phase, so that only a stalled write has wait states."""
    request = name_value("request", bus.s_apb_psel & ~bus.s_apb_pready & ~(bus.s_apb_pwrite & block.stall))
    m.d.comb += [
        block.write.eq(request & bus.s_apb_pwrite),
        block.read.eq(request & ~bus.s_apb_pwrite),
        block.address.eq(bus.s_apb_paddr[2:]),
        block.write_data.eq(bus.s_apb_pwdata),
        block.write_strobes.eq(bus.s_apb_pstrb),
    ]
    m.d.sync += [
        bus.s_apb_pready.eq(request),
        bus.s_apb_pslverr.eq(request & block.error),
        bus.s_apb_prdata.eq(Mux(block.read, block.read_data, 0)),
    ]


def _build_wishbone_adapter(m: Module, bus: Component, block: RegisterBlock) -> None:
    """Access `block` in classic cycles, with one wait state unless it stalls. `wb_adr` is a word address."""
    request = name_value(
        "request", bus.wb_cyc & bus.wb_stb & ~bus.wb_ack & ~bus.wb_err & ~(bus.wb_we & block.stall)
    )
    m.d.comb += [
        block.write.eq(request & bus.wb_we),
        block.read.eq(request & ~bus.wb_we),
        block.address.eq(bus.wb_adr),
        block.write_data.eq(bus.wb_dat_w),
        block.write_strobes.eq(bus.wb_sel),
    ]
    m.d.sync += [
        bus.wb_ack.eq(request & ~block.error),
        bus.wb_err.eq(request & block.error),
        bus.wb_dat_r.eq(Mux(block.read, block.read_data, 0)),
    ]


def _declare_ports(prefix: str, inputs: Mapping[str, int], outputs: Mapping[str, int]) -> dict[str, Member]:
    members = {name: In(bits) for name, bits in inputs.items()} | {
        name: Out(bits) for name, bits in outputs.items()
    }
    return {f"{prefix}_{name}": member for name, member in members.items()}


AXI4_LITE = BusProtocol(
    "AXI4-Lite",
    _declare_ports(
        "s_axi",
        {
            "awaddr": ADDRESS_BITS,
            "awvalid": 1,
            "wdata": WORD_BITS,
            "wstrb": WORD_BYTES,
            "wvalid": 1,
            "bready": 1,
        }
        | {"araddr": ADDRESS_BITS, "arvalid": 1, "rready": 1},
        {"awready": 1, "wready": 1, "bresp": 2, "bvalid": 1}
        | {"arready": 1, "rdata": WORD_BITS, "rresp": 2, "rvalid": 1},
    ),
    _build_axi4_lite_adapter,
)
APB = BusProtocol(
    "APB4",
    _declare_ports(
        "s_apb",
        {
            "psel": 1,
            "penable": 1,
            "pwrite": 1,
            "paddr": ADDRESS_BITS,
            "pwdata": WORD_BITS,
            "pstrb": WORD_BYTES,
        },
        {"pready": 1, "prdata": WORD_BITS, "pslverr": 1},
    ),
    _build_apb_adapter,
)
WISHBONE = BusProtocol(
    "Wishbone B4",
    _declare_ports(
        "wb",
        {"cyc": 1, "stb": 1, "we": 1, "adr": ADDRESS_BITS - 2, "dat_w": WORD_BITS, "sel": WORD_BYTES},
        {"ack": 1, "err": 1, "dat_r": WORD_BITS},
    ),
    _build_wishbone_adapter,
)
