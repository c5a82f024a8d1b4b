"""Properties of the register block that depend on its internal state and timing."""

import pytest
from amaranth import Fragment
from amaranth.sim import Simulator

import dse
from generators.bus.register_map import build_register_map
from tests.support.bundles import HASH_KEYS, TOY_DESIGN, WORD_SERIAL_DESIGN
from tests.support.registers import list_memory_words, list_registers


class ApbBench:
    """A `dse.Core` on APB in Amaranth's simulator."""

    def __init__(self, design):
        self.core = dse.Core(design | HASH_KEYS)
        self.registers = build_register_map(self.core.design.hardware.register_config)
        self.fragment = Fragment.get(self.core, None)
        self._simulator = None

    def run_bench(self, bench):
        """Run the coroutine function `bench` from the initial state, and return its result."""
        self._bench = bench

        async def start_bench(context):
            self.context = context
            self._result = await self._bench()

        if self._simulator:
            self._simulator.reset()
        else:
            self._simulator = Simulator(self.fragment)
            self._simulator.add_clock(1e-6)
            self._simulator.add_testbench(start_bench)
        self._simulator.run()
        return self._result

    async def access_register(self, name, word=None):
        core, context = self.core, self.context
        inputs = {"psel": 1, "paddr": self.registers[name].offset, "pwrite": word is not None}
        for port, value in (inputs | {"pwdata": word or 0, "pstrb": 15}).items():
            context.set(getattr(core, f"s_apb_{port}"), value)
        await context.tick()
        context.set(core.s_apb_penable, 1)
        data, has_error = (
            await context.tick().sample(core.s_apb_prdata, core.s_apb_pslverr).until(core.s_apb_pready)
        )
        context.set(core.s_apb_psel, 0)
        context.set(core.s_apb_penable, 0)
        assert not has_error
        return data

    async def write_command(self, *fields):
        command = self.registers["COMMAND"]
        await self.access_register(
            "COMMAND", sum(1 << command.get_field(name).low for name in ("START", *fields))
        )

    async def wait_until_idle(self):
        """Return the number of cycles until STATUS.BUSY is 0."""
        cycles = 0
        while await self.access_register("STATUS") & 1:
            cycles += 2
        return cycles


@pytest.mark.parametrize(
    ("design", "delays"),
    [
        pytest.param(WORD_SERIAL_DESIGN | {"core.nonce": "external"}, (1, 150), id="word-serial"),
        pytest.param(TOY_DESIGN, (1, 400), id="hardened"),
        pytest.param(TOY_DESIGN, (1700, 2300, 3900), id="hardened-late", marks=pytest.mark.slow),
    ],
)
def test_state_after_abort_is_independent_of_secrets_and_message(design, delays):
    bench = ApbBench(design | {"core.signing": True, "hash.architecture": "iterative"})
    # The loop counter follows the control flow, which public values and rejected candidates may change.
    registers = [signal for signal in list_registers(bench.fragment) if signal.name != "loop_counter"]
    storage = [*registers, *list_memory_words(bench.fragment)]

    def abort_signing(secret, delay):
        async def run_transfers():
            await bench.access_register("PRIV_KEY", secret)
            await bench.access_register("NONCE", secret ^ 0x55)
            await bench.write_command("SIGN", "MESSAGE")
            for _ in range(3):
                await bench.access_register("MESSAGE_DATA", secret * 0x10001)
            if delay > 1:
                await bench.access_register("MESSAGE_END", 0)
            await bench.context.tick().repeat(delay)
            before = [bench.context.get(signal) for signal in storage]
            await bench.access_register("ABORT", 1)
            await bench.wait_until_idle()
            # HASH keeps the digest, which is public.
            await bench.access_register("HASH", 0)
            return before, [bench.context.get(signal) for signal in storage]

        return bench.run_bench(run_transfers)

    for delay in delays:
        (first_before, first), (second_before, second) = (
            abort_signing(secret, delay) for secret in (0x12B, 0x0D4)
        )
        assert first_before != second_before
        assert [repr(signal) for signal, a, b in zip(storage, first, second, strict=True) if a != b] == []


def test_core_works_while_message_is_open():
    bench = ApbBench(TOY_DESIGN | {"core.signing": True, "core.nonce": "external"})

    def count_cycles_after_message(delay):
        async def run_transfers():
            for name in ("PRIV_KEY", "NONCE"):
                await bench.access_register(name, 77)
            await bench.write_command("SIGN", "MESSAGE")
            await bench.context.tick().repeat(delay)
            await bench.access_register("MESSAGE_END", 0)
            return await bench.wait_until_idle()

        return bench.run_bench(run_transfers)

    assert count_cycles_after_message(500) < count_cycles_after_message(1) - 20
