"""`generic45`, a model of a typical 45 nm library's areas, delays and power. It is not manufacturable."""

from collections.abc import Iterator
from typing import NamedTuple

#: The area of one placement site, in µm². A NAND2 takes three.
SITE_AREA = 0.266
#: What a ns of input slew adds to a delay and to the output's slew, and a ns of load delay to that slew.
DELAY_BY_SLEW, SLEW_BY_SLEW, SLEW_BY_LOAD = 0.25, 0.1, 0.9
MAX_SLEW, MAX_LOAD = 0.2, 60.0
#: For each site of a gate: nW of leakage, and fJ of internal energy for an edge at its output.
LEAKAGE_BY_SITE, ENERGY_BY_SITE = 6.0, 0.45
#: The fraction by which an input slew of `MAX_SLEW` raises that energy.
ENERGY_BY_SLEW = 0.5


class GateModel(NamedTuple):
    name: str
    function: str
    #: Sites at each drive strength: 1, 2, 4, ...
    sites: tuple[int, ...]
    #: At drive 1: fF at an input, ps with no load from the last input to the first, and ps for each fF.
    capacitance: float
    delays: tuple[float, float]
    resistance: float
    #: A gate with a separate output stage is upsized there, so its input capacitance barely grows.
    is_buffered: bool = False


GATES = [
    GateModel("INV", "!A", (2, 3, 5, 9, 17), 1.6, (3, 3), 2.2),
    GateModel("BUF", "A", (3, 4, 7, 13, 25), 1.0, (18, 18), 2.3, True),
    GateModel("NAND2", "!(A&B)", (3, 5, 9), 1.6, (6, 8), 2.5),
    GateModel("NAND3", "!(A&B&C)", (4, 7, 13), 1.6, (8, 13), 3.0),
    GateModel("NAND4", "!(A&B&C&D)", (5, 9, 18), 1.6, (10, 20), 3.6),
    GateModel("NOR2", "!(A|B)", (3, 5, 9), 1.6, (7, 11), 3.6),
    GateModel("NOR3", "!(A|B|C)", (4, 7, 14), 1.6, (11, 24), 5.2),
    GateModel("NOR4", "!(A|B|C|D)", (5, 9, 18), 1.6, (14, 42), 6.8),
    GateModel("AND2", "A&B", (4, 5, 9), 0.9, (24, 26), 2.3, True),
    GateModel("AND3", "A&B&C", (5, 6, 11), 0.9, (31, 36), 2.4, True),
    GateModel("AND4", "A&B&C&D", (6, 7, 13), 0.9, (35, 45), 2.5, True),
    GateModel("OR2", "A|B", (4, 5, 9), 0.9, (31, 35), 2.4, True),
    GateModel("OR3", "A|B|C", (5, 6, 11), 0.9, (46, 59), 2.6, True),
    GateModel("AOI21", "!(A|B&C)", (4, 7, 13), 1.6, (13, 16), 3.9),
    GateModel("OAI21", "!(A&(B|C))", (4, 7, 13), 1.6, (12, 16), 3.6),
    GateModel("AOI22", "!(A&B|C&D)", (5, 9, 17), 1.6, (15, 28), 3.9),
    GateModel("OAI22", "!((A|B)&(C|D))", (5, 9, 17), 1.6, (15, 28), 3.9),
    GateModel("AOI211", "!(A|B|C&D)", (5, 9), 1.6, (22, 33), 5.5),
    GateModel("OAI211", "!(A&B&(C|D))", (5, 9), 1.6, (16, 23), 3.9),
    GateModel("AOI221", "!(A|B&C|D&E)", (6, 11), 1.6, (29, 43), 5.5),
    GateModel("OAI221", "!(A&(B|C)&(D|E))", (6, 11), 1.6, (21, 33), 4.1),
    GateModel("AOI222", "!(A&B|C&D|E&F)", (8, 14), 1.6, (29, 62), 5.5),
    GateModel("XOR2", "A^B", (6, 9), 2.3, (33, 36), 3.9),
    GateModel("XNOR2", "!(A^B)", (6, 10), 2.3, (26, 30), 3.7),
    GateModel("MUX2", "A&!C|B&C", (7, 9), 1.2, (46, 48), 2.5, True),
]


def emit_liberty() -> str:
    """Return the library as the text of a Liberty file."""
    return "\n".join(_emit_lines()) + "\n"


def _emit_lines() -> Iterator[str]:
    yield f"""library (generic45) {{
  delay_model : table_lookup;
  time_unit : "1ns"; voltage_unit : "1V"; current_unit : "1mA"; pulling_resistance_unit : "1kohm";
  capacitive_load_unit (1, ff); leakage_power_unit : "1nW";
  nom_voltage : 1.1; nom_temperature : 25;
  operating_conditions (typical) {{ process : 1; voltage : 1.1; temperature : 25; }}
  default_operating_conditions : typical;
  default_max_transition : {MAX_SLEW};"""
    for edge in ("rise", "fall"):
        yield f"  slew_lower_threshold_pct_{edge} : 30; slew_upper_threshold_pct_{edge} : 70;"
        yield f"  input_threshold_pct_{edge} : 50; output_threshold_pct_{edge} : 50;"
    yield f"""  wire_load (wires) {{
    capacitance : 0.18; resistance : 0; slope : 4; fanout_length (1, 1.75); fanout_length (6, 14);
  }}
  default_wire_load : wires;
  lu_table_template (delay) {{
    variable_1 : input_net_transition; variable_2 : total_output_net_capacitance;
    index_1 ("0, {MAX_SLEW}"); index_2 ("0, {MAX_LOAD}");
  }}
  power_lut_template (energy) {{ variable_1 : input_transition_time; index_1 ("0, {MAX_SLEW}"); }}
  lu_table_template (check) {{ variable_1 : constrained_pin_transition; index_1 ("0, {MAX_SLEW}"); }}"""
    for gate in GATES:
        for step, sites in enumerate(gate.sites):
            yield _emit_gate(gate, 1 << step, sites)

    adder = [_emit_input(pin, 3.3) for pin in "ABC"]
    for pin, function, delay, energy in (("S", "A^B^C", 88, 3.0), ("CO", "A&B|A&C|B&C", 56, 3.0)):
        arcs = [_emit_arc(source, _get_timing_sense(function, source), delay, 2.6) for source in "ABC"]
        adder.append(_emit_output(pin, function, [*arcs, _emit_energy(energy, "A B C")]))
    yield _emit_cell("FA_X1", 16, adder)
    for drive, sites in ((1, 17), (2, 19)):
        yield _emit_flip_flop(f"DFF_X{drive}", sites, drive)
    yield _emit_flip_flop("DFFR_X1", 20, 1, "clear")
    yield _emit_flip_flop("DFFS_X1", 20, 1, "preset")
    pins = [
        'clock_gating_integrated_cell : latch_posedge; latch (IQ, IQN) { enable : "!CK"; data_in : "E"; }',
        _emit_input("CK", 1.8, f"clock : true; clock_gate_clock_pin : true; {_emit_energy(1.5)}"),
        _emit_input("E", 0.9, f"clock_gate_enable_pin : true; {_emit_check('setup', 65)}"),
        _emit_output(
            "GCK",
            "CK&IQ",
            [_emit_arc("CK", "positive_unate", 25, 2.4), _emit_energy(4.0, "CK")],
            extra="clock_gate_out_pin : true;",
        ),
    ]
    yield _emit_cell("CLKGATE_X1", 13, pins)
    for name, value in (("TIELO_X1", "0"), ("TIEHI_X1", "1")):
        yield _emit_cell(name, 2, [_emit_output("Y", value, [])])
    yield "}"


def _emit_gate(gate: GateModel, drive: int, sites: int) -> str:
    pins = sorted(set(filter(str.isalpha, gate.function)))
    fastest, slowest = gate.delays
    delays = [fastest + (slowest - fastest) * k / max(len(pins) - 1, 1) for k in range(len(pins))]
    arcs = [
        _emit_arc(p, _get_timing_sense(gate.function, p), d, gate.resistance, drive)
        for p, d in zip(pins, delays, strict=True)
    ]
    arcs.append(_emit_energy(ENERGY_BY_SITE * sites, " ".join(pins)))
    capacitance = gate.capacitance * (drive**0.8 if gate.is_buffered else drive)
    inputs = [_emit_input(pin, capacitance) for pin in pins]
    return _emit_cell(
        f"{gate.name}_X{drive}", sites, [*inputs, _emit_output("Y", gate.function, arcs, drive)]
    )


def _get_timing_sense(function: str, pin: str) -> str:
    if "^" in function or f"&!{pin}" in function:
        return "non_unate"
    return "negative_unate" if function.startswith("!") else "positive_unate"


def _emit_flip_flop(name: str, sites: int, drive: int, reset: str = "") -> str:
    asynchronous = f'{reset} : "!RN";' if reset else ""
    parts = [
        f'ff (IQ, IQN) {{ clocked_on : "CK"; next_state : "D"; {asynchronous} }}',
        _emit_input("CK", 0.95, f"clock : true; {_emit_energy(3.0)}"),
        _emit_input("D", 1.1, _emit_check("setup", 33) + _emit_energy(1.5)),
        *([_emit_input("RN", 1.8, _emit_check("recovery", 0))] if reset else []),
    ]
    for pin, delay in (("Q", 78), ("QN", 58)):
        arc = _emit_arc("CK", "non_unate", delay, 2.1, drive, "rising_edge")
        parts.append(_emit_output(pin, f"I{pin}", [arc, _emit_energy(2.0 + drive, "CK")], drive))
    return _emit_cell(name, sites, parts)


def _emit_cell(name: str, sites: int, parts: list[str]) -> str:
    attributes = f"area : {sites * SITE_AREA:.3f}; cell_leakage_power : {sites * LEAKAGE_BY_SITE:g};"
    return "\n    ".join([f"  cell ({name}) {{", attributes, *parts]) + "\n  }"


def _emit_input(name: str, capacitance: float, extra: str = "") -> str:
    return f"pin ({name}) {{ direction : input; capacitance : {capacitance:.3f}; {extra} }}"


def _emit_output(name: str, function: str, arcs: list[str], drive: int = 1, extra: str = "") -> str:
    header = f'pin ({name}) {{ direction : output; function : "{function}"; {extra}'
    return "\n      ".join([header, f"max_capacitance : {MAX_LOAD * drive};", *arcs]) + " }"


def _emit_arc(
    pin: str, sense: str, ps: float, resistance: float, drive: int = 1, kind: str = "combinational"
) -> str:
    by_load = resistance * MAX_LOAD / 1000

    def emit_table(base: float, by_slew: float, loaded: float) -> str:
        rows = ", ".join(
            f'"{base + extra:.5f}, {base + extra + loaded:.5f}"' for extra in (0, by_slew * MAX_SLEW)
        )
        return f'(delay) {{ index_2 ("0, {MAX_LOAD * drive}"); values ({rows}); }}'

    delay, slew = (
        emit_table(ps / 1000, DELAY_BY_SLEW, by_load),
        emit_table(0.005, SLEW_BY_SLEW, SLEW_BY_LOAD * by_load),
    )
    tables = " ".join(f"cell_{edge} {delay} {edge}_transition {slew}" for edge in ("rise", "fall"))
    return f'timing () {{ related_pin : "{pin}"; timing_type : {kind}; timing_sense : {sense}; {tables} }}'


def _emit_energy(femtojoules: float, related_pins: str = "") -> str:
    values = f'(energy) {{ values ("{femtojoules:.3f}, {femtojoules * (1 + ENERGY_BY_SLEW):.3f}"); }}'
    relation = f'related_pin : "{related_pins}";' if related_pins else ""
    return f"internal_power () {{ {relation} rise_power {values} fall_power {values} }}"


def _emit_check(kind: str, ps: float) -> str:
    values = f'(check) {{ values ("{ps / 1000}, {ps / 1000 + DELAY_BY_SLEW * MAX_SLEW:.4f}"); }}'
    edges = ("rise", "fall") if kind == "setup" else ("rise",)
    tables = " ".join(f"{edge}_constraint {values}" for edge in edges)
    return f'timing () {{ related_pin : "CK"; timing_type : {kind}_rising; {tables} }}'
