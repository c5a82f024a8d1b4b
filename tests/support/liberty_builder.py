"""Writes small Liberty libraries with linear tables, in ns and fF."""

from dse.flows.asic import liberty_target

PIN_CAPACITANCE = 2
WIRE_LOAD = (
    "wire_load ({name}) {{ capacitance : {ff}; resistance : {kohm}; slope : 1; fanout_length (1, 1); }}"
)


def format_wire_load(name, ff=1, kohm=0):
    """Return a model in which each sink adds `ff` and a branch of `kohm`."""
    return WIRE_LOAD.format(name=name, ff=ff, kohm=kohm)


def format_input(name, attributes=""):
    return f"pin ({name}) {{ direction : input; capacitance : {PIN_CAPACITANCE}; {attributes} }}"


def format_arc(related_pins, attributes="", delay=0.02, drive=1):
    """Return a `timing` group whose delay grows by 4 ps and slew by 6 ps per fF, divided by `drive`."""

    def format_table(base, per_slew, per_load):
        rows = (f'"{base + extra:g}, {base + extra + 100 * per_load / drive:g}"' for extra in (0, per_slew))
        return f"(delay) {{ values ({', '.join(rows)}); }}"

    delays, slews = format_table(delay, 0.2, 0.004), format_table(0.01, 0.1, 0.006)
    tables = " ".join(f"cell_{edge} {delays} {edge}_transition {slews}" for edge in ("rise", "fall"))
    return f'timing () {{ related_pin : "{related_pins}"; {attributes} {tables} }}'


def format_output(name, function, *parts):
    return f'pin ({name}) {{ direction : output; function : "{function}"; {" ".join(parts)} }}'


def format_check(kind, ns, attributes=""):
    tables = " ".join(f'{edge}_constraint (scalar) {{ values ("{ns}"); }}' for edge in ("rise", "fall"))
    return f'timing () {{ related_pin : "CK"; timing_type : {kind}; {attributes} {tables} }}'


def format_cell(name, area, *parts):
    return "\n".join([f"cell ({name}) {{ area : {area};", *parts, "}"])


def format_gate(name, area, function, drive=1, cell="", inputs="", output=""):
    """Return a gate whose inputs are the letters of `function`. The last three arguments add attributes."""
    pins = sorted(set(filter(str.isalpha, function)))
    arcs = [format_arc(pin, drive=drive) for pin in pins]
    input_pins = [format_input(pin, inputs) for pin in pins]
    return format_cell(name, area, cell, *input_pins, format_output("Y", function, output, *arcs))


def format_flop(name="DFF", area=16, state='next_state : "D";', function="IQ", clock="", data="", pins=None):
    """Return a flip-flop. `pins` has the attributes of further inputs by name."""
    return format_cell(
        name,
        area,
        f'ff (IQ, IQN) {{ clocked_on : "CK"; {state} }}',
        format_input("CK", f"clock : true; {clock}"),
        format_input("D", format_check("setup_rising", 0.03) + data),
        *(format_input(pin, attributes) for pin, attributes in (pins or {}).items()),
        format_output("Q", function, format_arc("CK", "timing_type : rising_edge;", delay=0.08)),
    )


def format_clock_gate(*parts, style="latch_posedge"):
    return format_cell(
        "ICG",
        12,
        f'clock_gating_integrated_cell : "{style}"; latch (IQ, IQN) {{ enable : "!CK"; data_in : "E"; }}',
        *parts,
        format_input("CK", "clock : true; clock_gate_clock_pin : true;"),
        format_input("E", "clock_gate_enable_pin : true; " + format_check("setup_rising", 0.05)),
        format_output(
            "GCK", "CK&IQ", "clock_gate_out_pin : true;", format_arc("CK", "timing_sense : positive_unate;")
        ),
    )


def format_library(header="", **overrides):
    """Return a library with the `header` attributes. `overrides` add, replace or (with "") remove cells."""
    recovery = format_check("recovery_rising", 0.01)
    cells = {
        "INV": format_gate("INV", 2, "!A"),
        "BUF": format_gate("BUF", 3, "A"),
        "BUF4": format_gate("BUF4", 6, "A", drive=4),
        "NAND2": format_gate("NAND2", 3, "!(A&B)"),
        "NOR2": format_gate("NOR2", 3, "!(A|B)"),
        "XOR2": format_gate("XOR2", 6, "A^B"),
        "DFF": format_flop(),
        "DFFR": format_flop("DFFR", 20, 'next_state : "D"; clear : "!RN";', pins={"RN": recovery}),
    }
    thresholds = " ".join(
        f"{name}_threshold_pct_{edge} : {percent};"
        for edge in ("rise", "fall")
        for name, percent in {"slew_lower": 20, "slew_upper": 80, "input": 50, "output": 50}.items()
    )
    return f"""library (test) {{
delay_model : table_lookup;
time_unit : "1ns"; voltage_unit : "1V"; pulling_resistance_unit : "1kohm"; capacitive_load_unit (1, ff);
nom_process : 1; nom_voltage : 1.2; nom_temperature : 25; default_fanout_load : 1;
{thresholds}
{header}
lu_table_template (delay) {{ variable_1 : input_net_transition; variable_2 : total_output_net_capacitance;
  index_1 ("0, 1"); index_2 ("0, 100"); }}
{"\n".join((cells | overrides).values())}
}}
"""


def write_library(directory, text, name="cells.lib"):
    (directory / name).write_text(text)
    return directory / name


def build_target(directory, header="", **overrides):
    return liberty_target([write_library(directory, format_library(header, **overrides))])
