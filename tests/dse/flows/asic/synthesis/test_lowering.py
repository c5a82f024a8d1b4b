"""Mapped netlists compute what the RTL says, by Icarus against Python's integers."""

import operator
import random
from dataclasses import dataclass, field

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from dse.errors import ToolError
from dse.rtl.source import Rtl
from tests.support.asic_bench import DATAPATH, load_target, needs_icarus, simulate_netlist

pytestmark = needs_icarus

RECIPES = ["small", "0.9ns", "fast"]
OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
}  # fmt: skip


@dataclass
class RandomModule:
    """A module of random expressions, each beside a Python function that computes its bits."""

    rng: random.Random
    inputs: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)

    def add_wire(self, width, text, compute):
        name = f"w{len(self.lines)}"
        self.lines.append(f"wire [{width - 1}:0] {name} = {text};")
        return name, width, lambda values: compute(values) % (1 << width)

    def add_leaf(self):
        rng, width = self.rng, self.rng.randint(1, 14)
        if rng.random() < 0.15:
            constant = rng.getrandbits(width)
            return self.add_wire(width, f"{width}'d{constant}", lambda _: constant)
        name = f"i{width}_{rng.randrange(2)}"
        self.inputs[name] = width
        return name, width, operator.itemgetter(name)

    def add_expression(self, depth):
        rng = self.rng
        if depth == 0:
            return self.add_leaf()
        a, a_width, a_value = self.add_expression(depth - 1)
        kind = rng.choice(
            [*"+++++----***&|^", "compare", "pad", "extend", "slice", "not", "negate", "square", "shift"]
        )
        n = rng.randint(1, 5)
        match kind:
            case "pad":
                return self.add_wire(a_width + n + 1, f"{{1'b0, {a}, {n}'b0}}", lambda v: a_value(v) << n)
            case "extend":
                return self.add_wire(a_width + n, f"$signed({a})", lambda v: to_signed(a_value(v), a_width))
            case "slice":
                return self.add_wire(max(a_width - n, 1), f"{a} >> {n % 2}", lambda v: a_value(v) >> n % 2)
            case "not":
                return self.add_wire(a_width, f"~{a}", lambda v: ~a_value(v))
            case "negate":
                return self.add_wire(a_width + n - 1, f"-{a}", lambda v: -a_value(v))
        b, b_width, b_value = (
            (a, a_width, a_value) if kind == "square" else self.add_expression(rng.randrange(depth))
        )
        if kind == "shift":
            symbol, width = rng.choice(["<<", ">>", ">>>"]), a_width + n - 1
            amount, _, count = self.add_wire(3, b, b_value)
            if symbol == ">>>":
                return self.add_wire(
                    width, f"$signed({a}) >>> {amount}", lambda v: to_signed(a_value(v), a_width) >> count(v)
                )
            shift = operator.lshift if symbol == "<<" else operator.rshift
            return self.add_wire(width, f"{a} {symbol} {amount}", lambda v: shift(a_value(v), count(v)))
        symbol = {"square": "*", "compare": rng.choice(list(OPERATORS)[6:])}.get(kind, kind)
        full = a_width + b_width if symbol == "*" else max(a_width, b_width) + 1
        width = min(max(full + rng.choice([0, 0, 0, 2, -1, -3]), 1), 30)
        if rng.random() < 0.5:
            return self.add_wire(
                width, f"{a} {symbol} {b}", lambda v: OPERATORS[symbol](a_value(v), b_value(v))
            )
        return self.add_wire(
            width,
            f"$signed({a}) {symbol} $signed({b})",
            lambda v: OPERATORS[symbol](to_signed(a_value(v), a_width), to_signed(b_value(v), b_width)),
        )


def to_signed(bits, width):
    return bits - (bits >> width - 1 << width)


def draw_operand(rng, width):
    top = 1 << width - 1
    return rng.choice(
        [0, 1, top, top - 1, 2 * top - 1, 2 * top - 1, *(rng.getrandbits(width) for _ in range(5))]
    )


def check_combinational(directory, recipe, inputs, outputs, body, library="generic45", trials=60):
    """Map combinational Verilog, and compare each output, given as (width, function), with its function."""
    ports = [f"input [{width - 1}:0] {name}" for name, width in inputs.items()]
    ports += [f"output [{width - 1}:0] {name}" for name, (width, _) in outputs.items()]
    result = load_target(library).implement_rtl(
        Rtl("top", f"module top(input clk, {', '.join(ports)});\n{body}\nendmodule"), recipe, directory
    )
    rng = random.Random(0)
    cycles = [{name: draw_operand(rng, width) for name, width in inputs.items()} for _ in range(trials)]
    actual = simulate_netlist(
        load_target(library), directory, inputs, {name: width for name, (width, _) in outputs.items()}, cycles
    )
    assert actual == [
        {name: value(v) % (1 << width) for name, (width, value) in outputs.items()} for v in cycles
    ]
    return result


def check_random_expressions(directory, seed, recipe, library="generic45"):
    module = RandomModule(random.Random(seed))
    results = [module.add_expression(4) for _ in range(12)]
    outputs = {f"o{k}": (width, value) for k, (_, width, value) in enumerate(results)}
    body = module.lines + [f"assign o{k} = {name};" for k, (name, _, _) in enumerate(results)]
    check_combinational(directory, recipe, module.inputs, outputs, "\n".join(body), library, trials=40)


@settings(
    max_examples=5,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(seed=st.integers(0, 1 << 32), recipe=st.sampled_from(RECIPES))
def test_random_expressions_match_python(tmp_path_factory, seed, recipe):
    check_random_expressions(tmp_path_factory.mktemp("sums"), seed, recipe)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(60))
def test_random_expressions_match_python_in_each_library(tmp_path, seed):
    check_random_expressions(
        tmp_path, seed, RECIPES[seed % 3], ["generic45", "nangate45", "sky130hd"][seed // 20]
    )


@pytest.mark.parametrize("recipe", RECIPES)
def test_wide_adders_propagate_carries(tmp_path, recipe):
    outputs = {
        "total": (131, lambda v: v["a"] + v["b"] + v["c"]),
        "difference": (131, lambda v: v["a"] - v["b"]),
        "product": (137, lambda v: v["a"] * v["d"]),
    }
    body = "assign total = a + b + c, difference = a - b, product = a * d;"
    check_combinational(tmp_path, recipe, {"a": 130, "b": 130, "c": 1, "d": 7}, outputs, body)


@pytest.mark.parametrize("recipe", ["small", "fast"])
def test_carry_save_rows_map_to_full_adders(tmp_path, recipe):
    outputs = {
        "s": (40, lambda v: v["a"] ^ v["b"] ^ v["c"]),
        "k": (40, lambda v: v["a"] & v["b"] | v["a"] & v["c"] | v["b"] & v["c"]),
    }
    check_combinational(
        tmp_path,
        recipe,
        dict.fromkeys("abc", 40),
        outputs,
        "assign s = a ^ b ^ c, k = (a & b) | (c & (a ^ b));",
    )
    assert (tmp_path / "netlist.v").read_text().count("FA_X1") == (40 if recipe == "small" else 0)


@pytest.mark.parametrize(("words", "density"), [(3, 0.5), (50, 0.1), (200, 0.5)])
def test_rom_returns_its_contents(tmp_path, words, density):
    rng, bits = random.Random(words), (words - 1).bit_length()
    table = [sum((rng.random() < density) << i for i in range(48)) for _ in range(words)]
    cases = "".join(f"{bits}'d{i}: word = 48'd{word};" for i, word in enumerate(table))
    body = f"reg [47:0] word; always @* case (a) {cases} default: word = 0; endcase assign y = word;"
    check_combinational(
        tmp_path,
        "small",
        {"a": bits},
        {"y": (48, lambda v: [*table, *[0] * words][v["a"]])},
        body,
        trials=6 * words,
    )


def test_multiplexers_and_reductions_match_python(tmp_path):
    outputs = {
        "hot": (
            30,
            lambda v: (v["s"] & 1) * v["a"] | (v["s"] >> 1 & 1) * v["b"] | (v["s"] >> 2) * (v["a"] >> 1),
        ),
        "pick": (30, lambda v: {0: v["a"], 3: v["b"], 5: 77}.get(v["s"], ~v["a"])),
        "part": (4, lambda v: v["a"] >> v["s"]),
        "flags": (
            3,
            lambda v: (v["s"] == 7) << 2 | (v["a"].bit_count() & 1) << 1 | bool(v["a"] and not v["b"]),
        ),
        "wires": (5, lambda v: 0b10000 | v["s"]),
    }
    body = """assign hot = {30{s[0]}} & a | {30{s[1]}} & b | {30{s[2]}} & a >> 1;
        reg [29:0] r; always @* case (s) 0: r = a; 3: r = b; 5: r = 77; default: r = ~a; endcase
        assign pick = r, part = a[s +: 4], flags = {&s, ^a, a && !b}, wires = {2'b10, s};"""
    check_combinational(tmp_path, "fast", {"a": 30, "b": 30, "s": 3}, outputs, body)


@pytest.mark.parametrize("library", ["generic45", "nangate45", "sky130hd"])
def test_gated_storage_leaves_unknown_state(tmp_path, library):
    # Nothing can clear this datapath, so the test writes its memory from the inputs.
    rtl = DATAPATH.replace("address, y[31:0], c", "address, {a, b}, c")
    result = load_target(library).implement_rtl(Rtl("top", rtl), "fast", tmp_path)
    assert result.clock_gates == 7  # six words and the product
    rng, widths = random.Random(1), {"rst": 1, "en": 1, "we": 1, "wa": 3, "ra": 3, "a": 16, "b": 16}
    cycles = [{name: draw_operand(rng, width) for name, width in widths.items()} for _ in range(100)]
    words, y, expected = {}, None, []
    left = right = address = None
    for i, v in enumerate(cycles):
        v.update(ra=v["ra"] % 6, rst=int(i % 10 == 0), **({"we": 1, "wa": i, "en": 0} if i < 6 else {}))
        expected.append({"y": y})
        if v["en"]:
            y = left * right + words[5 if v["rst"] else address]
        if v["we"]:
            words[v["wa"]] = v["a"] << 16 | v["b"]
        left, right, address = v["a"], v["b"], 5 if v["rst"] else v["ra"]
    assert simulate_netlist(load_target(library), tmp_path, widths, {"y": 33}, cycles) == expected


@pytest.mark.parametrize("width", [2, 8])
def test_synchronous_reset_and_enable_keep_priority(tmp_path, width):
    rtl = f"""module top(input clk, rst, en, input [{width - 1}:0] d, output reg [{width - 1}:0] p, q);
        always @(posedge clk) if (rst) p <= 1; else if (!en) p <= p + d;
        always @(posedge clk) if (en) q <= rst ? 2 : d; endmodule"""
    result = load_target("generic45").implement_rtl(Rtl("top", rtl), "small", tmp_path)
    rng = random.Random(2)
    cycles = [{"rst": 1, "en": 1, "d": 0}]
    cycles += [
        {"rst": int(rng.random() < 0.2), "en": rng.getrandbits(1), "d": rng.getrandbits(width)}
        for _ in range(60)
    ]
    state, expected = {"p": None, "q": None}, []
    for v in cycles:
        expected.append(state)
        state = {
            "p": 1 if v["rst"] else state["p"] if v["en"] else (state["p"] + v["d"]) % (1 << width),
            "q": state["q"] if not v["en"] else 2 if v["rst"] else v["d"],
        }
    ports = {"rst": 1, "en": 1, "d": width}
    assert (
        simulate_netlist(load_target("generic45"), tmp_path, ports, {"p": width, "q": width}, cycles)
        == expected
    )
    assert result.clock_gates == (2 if width == 8 else 0)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("always @(negedge clk) y <= a;", "not clocked by the rising edge of `clk`"),
        ("always @(posedge clk) y <= y / a;", "no circuit for the `div`"),
        ("always @* if (clk) y = a;", "no circuit for the `dlatch`"),
        ("always @* y = y * a;", "depends on itself"),
    ],
)
def test_unsupported_rtl_is_rejected(tmp_path, body, message):
    rtl = Rtl("top", f"module top(input clk, input [3:0] a, output reg [3:0] y); {body} endmodule")
    with pytest.raises(ToolError, match=message):
        load_target("generic45").implement_rtl(rtl, "small", tmp_path)
