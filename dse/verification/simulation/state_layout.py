"""Where each port bit and each register bit of the RTL is in the variables of its CXXRTL model."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from dse.flows.word_netlist import Bit

_LAYOUT_FILE = "layout.json"
CHUNK_BITS = 32
_TOP = "dut"
_CLASS = re.compile(r"^struct (\w+) : public module \{(.*?)^\};", re.MULTILINE | re.DOTALL)
_STATE_DECLARATION = re.compile(r"^\t(?:/\*\w+\*/ )?wire<\d+> (\w+);", re.MULTILINE)

#: A module in Yosys's JSON: by section and name, an object's fields.
type _YosysModule = dict[str, dict[str, dict[str, Any]]]


@dataclass
class RecordLayout:
    """The variables in a record of recorder.h. Positions count bits from the end of the cycle number."""

    size: int = 0
    #: By bit name, such as `unit.count[3]`.
    positions: dict[str, int] = field(default_factory=dict)
    #: The register bits that Yosys replaced by constants.
    constants: dict[str, int] = field(default_factory=dict)
    #: By name: the position of word 0, the width and the depth.
    memories: dict[str, tuple[int, int, int]] = field(default_factory=dict)

    def add_variable(self, width: int, depth: int = 1) -> int:
        """Append a variable of `depth` words of `width` bits, and return its position."""
        start, self.size = self.size, self.size + depth * _round_to_chunks(width)
        return start

    def find_position(self, bit_name: str) -> int | None:
        """Return the position of a register's bit, or of a memory's such as `unit.words[5][3]`."""
        if (match := re.fullmatch(r"(.*)\[(\d+)\]\[(\d+)\]", bit_name)) and match[1] in self.memories:
            (start, width, depth), word, bit = self.memories[match[1]], int(match[2]), int(match[3])
            return start + _round_to_chunks(width) * word + bit if word < depth and bit < width else None
        return self.positions.get(bit_name)


@dataclass
class ModelLayout:
    ports: RecordLayout
    state: RecordLayout


def write_state_layout(directory: Path, named_json: Path, model_json: Path) -> None:
    """Write state.h, which lists the variables of the model in `directory`, and their layout.

    Yosys wrote `named_json` while the design had all its names, and `model_json` as CXXRTL got it. Both are
    deleted. Replicated cores stay instances: the ports of all are listed, and the state of the first.
    """
    named, modules = (json.loads(path.read_bytes())["modules"] for path in (named_json, model_json))
    named_json.unlink()
    model_json.unlink()
    classes = dict(_CLASS.findall((directory / "design.cc").read_text()))
    cores = sorted(
        (name, cell["type"]) for name, cell in modules[_TOP]["cells"].items() if cell["type"] in modules
    )
    scopes = [
        (_TOP, "", ""),
        *((module, f"{name}.", f"cell_{_mangle_name(name)}.") for name, module in cores),
    ]
    layout = ModelLayout(RecordLayout(), RecordLayout())
    members: dict[str, list[str]] = {"PORT": [], "STATE": []}
    for index, (module, prefix, member_prefix) in enumerate(scopes):
        for name, port in modules[module]["ports"].items():
            start, width = layout.ports.add_variable(len(port["bits"])), len(port["bits"])
            layout.ports.positions |= {f"{prefix}{name}[{bit}]": start + bit for bit in range(width)}
            members["PORT"].append(member_prefix + _mangle_name(name))
        if index < 2:
            declared = set(_STATE_DECLARATION.findall(classes[_mangle_name(module)]))
            added = _add_state(layout.state, prefix, named[module], modules[module], declared)
            members["STATE"] += [member_prefix + member for member in added]
    (directory / "state.h").write_text(
        "".join(
            f"#define {group}_VARIABLES(X) {' '.join(f'X({name})' for name in names)}\n"
            for group, names in members.items()
        )
    )
    (directory / _LAYOUT_FILE).write_bytes(TypeAdapter(ModelLayout).dump_json(layout))


def _add_state(
    layout: RecordLayout, prefix: str, named: _YosysModule, module: _YosysModule, declared: set[str]
) -> list[str]:
    """Add the registers and memories of `module` to `layout`, and return their members in its C++ class.

    Their names are `prefix` and those in `named`, where a register is the same cell. `declared` has the
    members that keep a value between cycles.
    """
    named_bits = {
        bit: named_bit
        for name, cell in module["cells"].items()
        if "dff" in cell["type"]
        for bit, named_bit in zip(
            cell["connections"]["Q"], named["cells"][name]["connections"]["Q"], strict=True
        )
    }
    members, positions = list[str](), dict[Bit, int]()
    for name, wire in module["netnames"].items():
        if (member := _mangle_name(name)) in declared and named_bits.keys() & wire["bits"]:
            members.append(member)
            bits = enumerate(wire["bits"], layout.add_variable(len(wire["bits"])))
            positions |= {named_bits[bit]: position for position, bit in bits if bit in named_bits}
    for name, wire in named["netnames"].items():
        for index, bit in enumerate(wire["bits"] if not wire["hide_name"] else ()):
            if bit in positions:
                layout.positions[f"{prefix}{name}[{index}]"] = positions[bit]
            elif isinstance(bit, str):
                layout.constants[f"{prefix}{name}[{index}]"] = int(bit == "1")
    sizes = {name: (memory["width"], memory["size"]) for name, memory in module.get("memories", {}).items()}
    # `memory_collect` has made a cell of each SRAM.
    for parameters in (cell["parameters"] for cell in module["cells"].values() if cell["type"] == "$mem_v2"):
        sizes[parameters["MEMID"].removeprefix("\\")] = (
            int(parameters["WIDTH"], 2),
            int(parameters["SIZE"], 2),
        )
    for name, (width, depth) in sizes.items():
        if not name.startswith("$"):
            members.append(f"memory_{_mangle_name(name)}")
            layout.memories[prefix + name] = layout.add_variable(width, depth), width, depth
    return members


def read_state_layout(executable: Path) -> ModelLayout:
    """Return the layout of the model in the simulator `executable`."""
    return TypeAdapter(ModelLayout).validate_json(executable.with_name(_LAYOUT_FILE).read_bytes())


def _round_to_chunks(width: int) -> int:
    return -(-width // CHUNK_BITS) * CHUNK_BITS


def _mangle_name(name: str) -> str:
    """Return the C++ identifier that CXXRTL gives to the wire `name`."""
    prefix, name = ("i_", name[1:]) if name.startswith("$") else ("p_", name)
    return prefix + re.sub(r"[\W_]", lambda c: "__" if c[0] == "_" else f"_{ord(c[0]):02x}_", name)
