"""Yosys proves the emitted Verilog equal to Amaranth's own netlist, for random logic and random cores."""

import operator
import random
from contextlib import suppress
from functools import reduce

import pytest
from amaranth import Array, Cat, Const, Module, Mux, Shape, Signal
from amaranth.lib import data, enum, memory, wiring
from amaranth.lib.wiring import In, Out

from dse import Impossible, InputError, ToolError, load_design
from dse.evaluation.elaboration import wrap_cores
from dse.rtl.emit import emit_verilog
from dse.study.schema import RESETS
from generators.bus.wrapper import BUSES
from generators.core.top import build_core_signature
from generators.lib.logic import split_limbs
from tests.support.bundles import ALL_PORTS_DESIGN
from tests.support.equivalence import prove_emitted_verilog
from tests.support.lint import list_lint_warnings, needs_verilator

BINARY = [
    *(operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor),
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
    lambda a, b: a << b.as_unsigned()[:2],
    lambda a, b: a >> b.as_unsigned()[:3],
    # Amaranth gives a dividend of 0 no bits, which Yosys cannot map.
    lambda a, b: Cat(a, 1) // b.as_unsigned(),
    lambda a, b: Cat(a, 1) % b.as_unsigned(),
    lambda a, b: Cat(a, b),
    # Past the end of a signed value, Amaranth simulates the sign but its netlist has 0.
    lambda a, b: a.as_unsigned().bit_select(b.as_unsigned()[:2], 1),
    lambda a, b: a.as_unsigned().bit_select(b.as_unsigned()[:3], 2),
    lambda a, b: a.as_unsigned().word_select(b.as_unsigned()[:2], 3),
]
UNARY = [
    *(operator.invert, operator.neg, abs),
    *(operator.methodcaller(name) for name in ("any", "all", "xor", "bool", "as_signed", "as_unsigned")),
    lambda a: a[len(a) // 2 :],
    lambda a: a[: len(a) // 2 + 1],
    lambda a: a[-1].replicate(3),
    lambda a: a.shift_left(2),
    lambda a: a.rotate_right(1),
]


TOY_CORES = {
    "word-serial": {"multiplier.architecture": "word-serial", "multiplier.word": "5x5"},
    "flip-flops": {"multiplier.word": "3x3"},
    "ram": {"multiplier.word": "6x6", "core.storage": "ram"},
}
INVERTERS = ["binary-gcd", "compact-binary", "divstep", "kaliski", "radix-4", "fermat"]
#: The emitter flattens trees of sums, and a SAT solver takes minutes to match wider ones than these have.
RANDOM_CORE_OPTIONS = {
    "multiplier.architecture": ["multiply-then-reduce", "interleaved"],
    "multiplier.word": ["3x3", "6x2", "2x3"],
    "multiplier.ranges": ["reduced", "lazy"],
    "core.method": ["shamir", "jsf", "wnaf"],
    "core.sau_stages": [1, 2],
    **{f"core.{key}": [False, True] for key in ("fused_addend", "forwarding", "shared_storage")},
}


class LoopbackCore(wiring.Component):
    """Has the ports of a core, and drives each output from a register that samples all inputs."""

    def __init__(self, interface):
        super().__init__(build_core_signature(interface))

    def elaborate(self, platform):
        m, ports = Module(), list(self.signature.flatten(self))
        inputs = Cat(signal for _, member, signal in ports if member.flow is In)
        outputs = Cat(signal for _, member, signal in ports if member.flow is Out)
        sampled = Signal(len(outputs))
        m.d.sync += sampled.eq(reduce(operator.xor, split_limbs(inputs, len(outputs))))
        m.d.comb += outputs.eq(sampled)
        return m


class Colour(enum.Enum, shape=2):
    RED = 0
    GREEN = 1
    BLUE = 2


class RandomLogic(wiring.Component):
    """Seeded expressions and statements of every kind, with shared values and partly assigned targets."""

    def __init__(self, seed, output_count=5):
        self._rng = random.Random(seed)
        inputs = {
            f"in{width}{'us'[is_signed]}": In(Shape(width, is_signed))
            for width in (1, 3, 4)
            for is_signed in (0, 1)
        }
        outputs = {f"out{index}": Out(self._rng.randint(1, 9)) for index in range(output_count)}
        super().__init__(inputs | outputs)
        self._values, self._outputs = ([getattr(self, name) for name in ports] for ports in (inputs, outputs))

    def elaborate(self, platform):
        m, rng = Module(), self._rng
        for output in self._outputs:
            domain, width = rng.choice(["comb", "sync"]), rng.randint(2, 8)
            layout = data.StructLayout({"colour": Colour, "pair": data.ArrayLayout(width // 2, 2)})
            shape = rng.choice([Shape(width), Shape(width, True), layout])
            signal = Signal(shape, name=rng.choice(["table", "value", "x$1"]), reset_less=rng.random() < 0.5)
            target = signal.as_value() if shape is layout else signal
            m.d[domain] += target.eq(self.draw_value(2))
            self.add_statements(m, domain, target, 2)
            self._values.append(target)
            # The proof cannot match an output that is a register's alias on only one side, hence the XOR.
            m.d.comb += output.eq(Mux(self.draw_value(1), self.draw_value(2), target) ^ self.in1s)
        return m

    def draw_value(self, depth):
        rng = self._rng
        if depth == 0:
            return rng.choice(self._values) if rng.random() < 0.85 else Const(rng.randint(-4, 9))
        a, b, c = (self.draw_value(rng.randrange(depth)) for _ in range(3))
        value = rng.choices(
            [
                lambda: rng.choice(BINARY)(a, b),
                lambda: rng.choice(UNARY)(a),
                lambda: Mux(a, b, c),
                lambda: Array([a, b, c, a])[Cat(c[0], b[-1])].as_value(),
                lambda: a + b - c,
            ],
            [6, 3, 1, 1, 1],
        )[0]()
        value = value[:8] if len(value) > 12 else value
        self._values += [value] * (rng.random() < 0.2)
        return value

    def add_statements(self, m, domain, target, depth):
        rng = self._rng
        kind = rng.choice(["assign", "if", "switch"]) if depth else "assign"
        if kind == "assign":
            middle = len(target) // 2
            part = target.bit_select(self.draw_value(0).as_unsigned()[:2], 2)
            destination = rng.choice([target, target[middle:], Cat(target[middle:], target[:middle]), part])
            m.d[domain] += destination.eq(self.draw_value(2))
        elif kind == "if":
            for branch in [m.If, m.Elif, lambda _: m.Else()][: rng.randint(1, 3)]:
                with branch(self.draw_value(1)):
                    self.add_statements(m, domain, target, depth - 1)
        else:
            with m.Switch(Cat(self.draw_value(1)[0], self.in3u[:2])):
                for patterns in rng.sample([(0,), (1, 2), (2,), (5,), (7, 3), ("1-0",)], 3):
                    with m.Case(*patterns):
                        self.add_statements(m, domain, target, rng.randrange(depth))
                if rng.random() < 0.5:
                    with m.Default():
                        self.add_statements(m, domain, target, 0)


class StateMachineWithMemories(wiring.Component):
    address: In(2)
    word: In(4)
    enables: In(3)
    stored: Out(12)

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = memory.Memory(shape=4, depth=4, init=[])
        m.submodules.rom = rom = memory.Memory(shape=4, depth=4, init=[3, 1, 4, 9])
        write = ram.write_port(granularity=2)
        reads = [ram.read_port(transparent_for=[write]), ram.read_port(domain="comb"), rom.read_port()]
        m.d.comb += write.addr.eq(self.address), write.data.eq(self.word)
        m.d.comb += [
            *(read.addr.eq(self.word) for read in reads),
            self.stored.eq(Cat(read.data for read in reads)),
        ]
        with m.FSM():
            with m.State("Idle"), m.If(self.enables[2]):
                m.next = "Write"
            with m.State("Write"):
                m.d.comb += write.en.eq(self.enables)
                m.next = "Wait for read"
            with m.State("Wait for read"):
                m.next = "Idle"
        return m


@pytest.mark.parametrize("seed", range(12))
def test_random_logic_is_equivalent(seed, tmp_path):
    prove_emitted_verilog(RandomLogic(seed), tmp_path, RESETS[seed % len(RESETS)])


@needs_verilator
@pytest.mark.parametrize("seed", range(4))
def test_random_logic_has_exact_widths(seed, tmp_path):
    assert list_lint_warnings(emit_verilog(RandomLogic(seed), "top").verilog, tmp_path) == []


def test_a_state_machine_with_memories_is_equivalent_and_names_its_states(tmp_path):
    verilog = prove_emitted_verilog(StateMachineWithMemories(), tmp_path)
    assert "localparam [1:0] FSM_STATE_WAIT_FOR_READ = 2'd2;" in verilog
    assert "FSM_STATE_WRITE: fsm_state <= FSM_STATE_WAIT_FOR_READ;" in verilog


@pytest.mark.parametrize(("old", "new"), [("4'd9", "4'd8"), ("<= FSM_STATE_WRITE", "<= FSM_STATE_IDLE")])
def test_the_proof_fails_on_changed_verilog(old, new, tmp_path):
    with pytest.raises(ToolError, match="proof did fail"):
        prove_emitted_verilog(
            StateMachineWithMemories(), tmp_path, mutate=lambda text: text.replace(old, new)
        )


@pytest.mark.parametrize("name", TOY_CORES)
def test_toy_core_is_equivalent(name, tmp_path):
    plan = load_design({"curve": "toy-6", **TOY_CORES[name]}).hardware.plan
    prove_emitted_verilog(plan.create_component(), tmp_path)


def wrap_loopback_core(bus):
    hardware = load_design(ALL_PORTS_DESIGN | {"bus": bus}).hardware
    return wrap_cores(hardware, lambda: LoopbackCore(hardware.plan.interface))


@pytest.mark.parametrize("bus", BUSES)
def test_bus_wrapper_is_equivalent(bus, tmp_path):
    prove_emitted_verilog(wrap_loopback_core(bus), tmp_path, "async-low")


def test_proof_fails_on_changed_register_address(tmp_path):
    wrapper = wrap_loopback_core("apb")
    with pytest.raises(ToolError, match="proof did fail"):
        prove_emitted_verilog(wrapper, tmp_path, mutate=lambda text: text.replace("= 10'd64;", "= 10'd65;"))


def draw_toy_plan(seed):
    """Return the plan of the first feasible design that `seed` draws from `RANDOM_CORE_OPTIONS`."""
    rng = random.Random(seed)
    fixed = {"inverter.algorithm": INVERTERS[seed], "core.storage": "flops" if seed % 3 else "ram"}
    while True:
        settings = {key: rng.choice(values) for key, values in RANDOM_CORE_OPTIONS.items()} | fixed
        with suppress(InputError, Impossible):
            plan = load_design({"curve": "toy-6", **settings}).hardware.plan
            if plan.microcode:
                return plan


@pytest.mark.parametrize("seed", range(len(INVERTERS)))
def test_random_core_is_equivalent(seed, tmp_path):
    prove_emitted_verilog(draw_toy_plan(seed).create_component(), tmp_path, RESETS[seed % len(RESETS)])
