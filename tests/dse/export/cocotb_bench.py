"""Runs inside the simulator: a wrapper around a toy core, driven with stalls by a third-party bus model."""

import os
import random

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.apb import ApbBus, ApbHost
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp
from cocotbext.wishbone.driver import WBOp, WishboneMaster

import dse
from dse.verification.simulation.bus import BusAction, generate_bus_script
from dse.verification.vectors.bus_cases import BusCase, build_bus_cases
from dse.verification.vectors.suite import sample_core_suite
from generators.bus.register_map import ACCEPT, NO_VERDICT, REJECT, build_register_map
from tests.support.bundles import ALL_PORTS_DESIGN, HASH_KEYS

HARDWARE = dse.load_design({**ALL_PORTS_DESIGN, **HASH_KEYS}).hardware
PLAN, CONFIG = HARDWARE.plan, HARDWARE.register_config
OFFSETS = {name: register.offset for name, register in build_register_map(CONFIG).items()}
VECTORS = sample_core_suite(PLAN)
RNG = random.Random(0)


def connect_axi4_lite(dut):
    manager = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi"), dut.clk, dut.rst)
    reads, writes = manager.read_if, manager.write_if
    for channel in (writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel):
        channel.set_pause_generator(iter(lambda: RNG.random() < 0.5, None))

    async def run_transfer(offset, data, size, refused):
        if data is None:
            response = await manager.read(offset, 4)
        else:
            response = await manager.write(offset, data.to_bytes(4, "little")[:size])
        assert response.resp == (AxiResp.SLVERR if refused else AxiResp.OKAY)
        return data is None and int.from_bytes(response.data, "little")

    return run_transfer


def connect_apb(dut):
    manager = ApbHost(ApbBus.from_prefix(dut, "s_apb"), dut.clk)

    async def run_transfer(offset, data, size, refused):
        await ClockCycles(dut.clk, RNG.randrange(3))
        if data is None:
            return int.from_bytes(await manager.read(offset, error_expected=refused), "little")
        return await manager.write(offset, data, strb=2**size - 1, error_expected=refused)

    return run_transfer


def connect_wishbone(dut):
    names = {name: name for name in ("cyc", "stb", "we", "adr", "ack")} | {"datwr": "dat_w", "datrd": "dat_r"}
    manager = WishboneMaster(dut, "wb", dut.clk, signals_dict=names)

    async def run_transfer(offset, data, size, refused):
        (response,) = await manager.send_cycle(
            [WBOp(offset // 4, data, idle=RNG.randrange(3), sel=2**size - 1)]
        )
        assert response.ack == (2 if refused else 1)
        return int(response.datrd)

    return run_transfer


CONNECTORS = {"axi4-lite": connect_axi4_lite, "apb": connect_apb, "wishbone": connect_wishbone}


class BusHost:
    @classmethod
    async def connect_to(cls, dut):
        host = cls()
        Clock(dut.clk, 10, "ns").start()
        # Icarus loses what a model drives at time zero.
        await ClockCycles(dut.clk, 1)
        host.dut, host.run_transfer = dut, CONNECTORS[os.environ["BUS"]](dut)
        await host.pulse_reset()
        return host

    async def pulse_reset(self):
        self.dut.rst.value = 1
        await ClockCycles(self.dut.clk, 2)
        self.dut.rst.value = 0
        await ClockCycles(self.dut.clk, 2)

    async def read_register(self, offset, refused=False):
        return await self.run_transfer(offset, None, 4, refused)

    async def write_register(self, offset, data, refused=False, size=4):
        await self.run_transfer(offset, data, size, refused)

    async def run_transfers(self, transfers):
        for action, offset, data, refused in transfers:
            if action == BusAction.AWAIT_IRQ:
                while not self.dut.irq.value:
                    await RisingEdge(self.dut.clk)
            elif action == BusAction.DELAY:
                await ClockCycles(self.dut.clk, data + 1)
            elif action == BusAction.WRITE:
                await self.write_register(offset, data, refused)
            else:
                assert await self.read_register(offset) == data


@cocotb.test(timeout_time=2, timeout_unit="ms")
async def test_every_operation_completes(dut):
    host = await BusHost.connect_to(dut)
    for case in build_bus_cases(PLAN, CONFIG)[:18]:
        await host.run_transfers(generate_bus_script(CONFIG, case))


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def test_write_clears_accept_verdict(dut):
    host = await BusHost.connect_to(dut)
    for offset, data in ((OFFSETS["SIG_S"], 1), (OFFSETS["COMMAND"], 1)):
        await host.run_transfers(generate_bus_script(CONFIG, BusCase(VECTORS[0])))
        assert await host.read_register(OFFSETS["VERDICT"]) == ACCEPT
        await host.write_register(offset, data)
        assert await host.read_register(OFFSETS["VERDICT"]) == NO_VERDICT
    await host.write_register(OFFSETS["COMMAND"], 1, refused=True)
    assert await host.read_register(OFFSETS["STATUS"]) == 0b11
    assert not dut.irq.value


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def test_nonce_is_cleared_by_use_and_by_reset(dut):
    host = await BusHost.connect_to(dut)
    signing = next(vector for vector in VECTORS if vector.valid and "sign" in vector.inputs.modes)
    transfers = list(generate_bus_script(CONFIG, BusCase(signing)))
    await host.run_transfers(transfers)
    until_interrupt = transfers[: [transfer.action for transfer in transfers].index(BusAction.AWAIT_IRQ) + 1]
    for _ in range(2):
        await host.run_transfers(
            transfer for transfer in until_interrupt if transfer.offset != OFFSETS["NONCE"]
        )
        assert (await host.read_register(OFFSETS["VERDICT"]), await host.read_register(OFFSETS["OUT_S"])) == (
            REJECT,
            0,
        )
        await host.write_register(OFFSETS["NONCE"], signing.inputs.nonce)
        await host.pulse_reset()


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def test_invalid_accesses_fail_and_interrupt_is_masked(dut):
    host = await BusHost.connect_to(dut)
    await host.run_transfers(generate_bus_script(CONFIG, BusCase(VECTORS[0])))
    await host.read_register(0x0FC, refused=True)
    await host.write_register(OFFSETS["VERDICT"], 0, refused=True)
    await host.write_register(OFFSETS["HASH"], 0, refused=True, size=2)
    assert await host.read_register(OFFSETS["VERDICT"]) == ACCEPT
    for offset, data, pending, irq in (
        ("IRQ_ENABLE", 0, 1, 0),
        ("IRQ_ENABLE", 1, 1, 1),
        ("IRQ_PENDING", 1, 0, 0),
    ):
        await host.write_register(OFFSETS[offset], data)
        assert (await host.read_register(OFFSETS["IRQ_PENDING"]), dut.irq.value) == (pending, irq)
