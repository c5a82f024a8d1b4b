"""The files of an exported core. Most are rendered from the template of the same name in `templates/`."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution, version
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from amaranth.lib import wiring

from dse.errors import InputError
from dse.export.stream_context import describe_stream
from dse.export.structure import CoreStructure
from dse.flows.target import LibraryConstraints
from dse.metrics import METRICS
from dse.results.row import parse_breakdown, parse_pairs
from dse.rtl.source import CORE_MODULE, Rtl
from dse.runtime.ledger import FileKind
from dse.runtime.outputs import OutputDirectory
from dse.study.design import Design
from dse.study.hardware import require_core
from dse.study.migrations import FORMAT_VERSION
from dse.verification.simulation.bus import get_bus_macro
from dse.verification.vectors.signatures import OPENSSL_CURVES
from generators.bus import register_map
from generators.bus.wrapper import BUSES, build_bus_signature
from generators.core.top import build_core_signature
from generators.stream.engine import STREAM_SIGNATURE
from models.arithmetic.sha2 import choose_algorithm
from models.ecc.curves import Curve

_DISTRIBUTION = "ecdsa-dse"
_LICENSE, _MANIFEST = "LICENSE", "manifest.json"
_NETLIST_FILES = _NETLIST, _CELL_MODELS = "netlist/ecdsa_core.v", "netlist/cells.v"
_COMMON_FILES = (
    "rtl/ecdsa_core.v",
    "constraints/ecdsa_core.sdc",
    "constraints/ecdsa_core.xdc",
    "tb/testbench.sv",
    "tb/vectors.hex",
    "Makefile",
    "ecdsa_core.core",
    "datasheet.md",
)
_BUS_FILES = (
    "registers/ecdsa_core.rdl",
    "driver/ecdsa_core_registers.h",
    "driver/ecdsa_core.h",
    "driver/ecdsa_core.c",
    "example/verify_firmware.c",
    "example/simulated_device.cc",
    "example/bus_manager.h",
    "example/curve.cnf",
)
BUNDLE_FILES = (*_COMMON_FILES, *_BUS_FILES, *_NETLIST_FILES, _LICENSE, _MANIFEST)


class MappedNetlist(NamedTuple):
    """The Verilog of a netlist of library cells, and of the simulation models of those cells."""

    verilog: str
    cell_models: str
    #: For each SRAM module, the number of instances of each macro.
    macros: Mapping[str, Mapping[str, int]] = {}


class Bundle(NamedTuple):
    """The inputs of an export. `row` has the design's metrics, and `tools` its flow's tool versions."""

    design: Design
    rtl: Rtl
    structure: CoreStructure
    vectors: str
    row: Mapping[str, Any]
    tools: Mapping[str, str]
    #: The prefix of every module name and driver symbol.
    name: str | None = None
    #: The time unit and the wire load of the SDC. An FPGA has none, and its SDC is in ns.
    library: LibraryConstraints | None = None
    #: The netlist that `row` describes. An FPGA has none.
    netlist: MappedNetlist | None = None


def validate_prefix(name: str | None) -> None:
    if name is not None and not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,63}", name):
        raise InputError(
            f"--name {name!r} is not a valid identifier prefix in Verilog and C; "
            "use a letter followed by up to 63 letters, digits or underscores"
        )


def list_bundle_paths(directory: str | Path) -> list[Path]:
    """Return every path that an export to `directory` may replace or remove."""
    return [Path(directory, name) for name in BUNDLE_FILES]


def require_writable_bundle(directory: str | Path, force: bool, *, has_bus: bool, has_netlist: bool) -> None:
    """Raise an `InputError` unless a bundle can be written to `directory`. Call it before any long work."""
    output = OutputDirectory(directory, force, FileKind.BUNDLE)
    netlist_files = _NETLIST_FILES if has_netlist else output.list_recorded(*_NETLIST_FILES)
    output.require_writable(*_list_templated_files(has_bus), *netlist_files, _LICENSE, _MANIFEST)


def require_removable_bundle(directory: str | Path, force: bool) -> None:
    """Raise an `InputError` if `remove_bundle` would lose a user's edit."""
    output = OutputDirectory(directory, force, FileKind.BUNDLE)
    if names := output.list_recorded(*BUNDLE_FILES):
        output.require_writable(*names)


def remove_bundle(directory: str | Path, force: bool) -> None:
    """Remove the files that dse wrote in `directory`, the manifest first. Other files remain."""
    output = OutputDirectory(directory, force, FileKind.BUNDLE)
    output.remove_files(*output.list_recorded(*reversed(BUNDLE_FILES)))


def write_bundle(bundle: Bundle, directory: str | Path, force: bool = False) -> None:
    """Write `bundle` to `directory`, the manifest last. If one file may not be replaced, none is written."""
    contents, output = render_bundle(bundle), OutputDirectory(directory, force, FileKind.BUNDLE)
    # The driver or the netlist of an earlier export would not match this core.
    obsolete = [name for name in BUNDLE_FILES if name not in contents]
    with output.hold_lock():
        # An edited driver may remain, but an edited netlist could be taken for this core's.
        if not bundle.netlist and (stale_files := output.list_recorded(*_NETLIST_FILES)):
            output.require_writable(*contents)
            output.remove_files(_MANIFEST, *stale_files)
        output.write_files(contents, obsolete)


def render_bundle(bundle: Bundle) -> dict[str, str]:
    """Return the text of each file of `bundle` by relative path, with the manifest last."""
    design, hardware = bundle.design, require_core(bundle.design.hardware, "an export")
    prefix, interface = f"{bundle.name}_" if bundle.name else "", hardware.plan.interface
    metrics = {key: metric for key, metric in METRICS.items() if bundle.row.get(key) is not None}
    tools = {name: version(name) for name in (_DISTRIBUTION, "amaranth", "pyosys")} | dict(bundle.tools)
    bus = hardware.bus if hardware.has_registers else None
    signature = build_bus_signature(bus) if bus else build_core_signature(interface)
    signature = STREAM_SIGNATURE if hardware.has_stream else signature
    context = {
        "core": prefix + CORE_MODULE,
        "top": prefix + bundle.rtl.top,
        "verilog": re.sub(rf"\b{CORE_MODULE}", prefix + CORE_MODULE, bundle.rtl.verilog),
        "vectors": bundle.vectors,
        "reset": bundle.rtl.reset,
        "is_async": hardware.reset.startswith("async"),
        "ports": [
            {"name": name.removesuffix("_"), "is_input": member.flow is wiring.In, "bits": member.shape}
            for name, member in signature.members.items()
        ],
        "interface": interface,
        "known_keys": hardware.plan.program_config.known_keys,
        "bus": bus and {"title": BUSES[bus].title, "macro": get_bus_macro(bus)},
        "stream": hardware.has_stream and describe_stream(hardware),
        "bus_manager": (files("dse.verification.simulation") / "cpp/bus_manager.h").read_text(),
        "map": register_map,
        "registers": register_map.build_register_map(hardware.register_config),
        "register_config": hardware.register_config,
        "choose_algorithm": choose_algorithm,
        "curve": hardware.curve,
        "curves": hardware.curves,
        "openssl_curve": _get_openssl_name(hardware.curve),
        "design": design.settings,
        "row": bundle.row,
        "library": bundle.library,
        "has_netlist": bundle.netlist is not None,
        "macros": bundle.netlist.macros if bundle.netlist else {},
        "structure": bundle.structure,
        "metrics": metrics,
        "tools": tools,
    }
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("dse.export"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(
        escape_markdown=_escape_markdown,
        list_curve_identifiers=_list_curve_identifiers,
        parse_breakdown=parse_breakdown,
        parse_pairs=parse_pairs,
    )
    contents = {
        name: environment.get_template(f"{Path(name).name}.jinja").render(context)
        for name in _list_templated_files(hardware.has_registers)
    }
    if bundle.netlist:
        # A netlist can have tens of megabytes, so only its header is a template.
        header = environment.get_template("netlist_header.v.jinja")
        verilog = re.sub(
            rf"\n(module |  ){CORE_MODULE}", rf"\n\g<1>{prefix}{CORE_MODULE}", bundle.netlist.verilog
        )
        contents[_NETLIST] = header.render(context, is_cell_models=False) + verilog
        contents[_CELL_MODELS] = header.render(context, is_cell_models=True) + bundle.netlist.cell_models
    contents[_LICENSE] = _read_license()
    constants = [
        {key: hex(getattr(curve, key)) for key in ("p", "a", "b", "gx", "gy", "n")}
        for curve in hardware.curves
    ]
    manifest = {
        "format": FORMAT_VERSION,
        "license": distribution(_DISTRIBUTION).metadata["License-Expression"],
        "top": context["top"],
        "design": design.settings,
        **({"curves": constants} if len(constants) > 1 else {"curve": constants[0]}),
        "figures": {key: bundle.row[key] for key in metrics},
        "tools": tools,
        "sha256": {name: hashlib.sha256(text.encode()).hexdigest() for name, text in contents.items()},
    }
    return contents | {_MANIFEST: json.dumps(manifest, indent=2) + "\n"}


def _list_templated_files(has_bus: bool) -> tuple[str, ...]:
    return (*_COMMON_FILES, *(_BUS_FILES if has_bus else ()))


def _read_license() -> str:
    """Return the licence from the package metadata, which a wheel and an editable install both have."""
    text = distribution(_DISTRIBUTION).read_text(f"licenses/{_LICENSE}")
    assert text, f"the installation of {_DISTRIBUTION} has no {_LICENSE} file"
    return text


def _get_openssl_name(curve: Curve) -> str | None:
    """Return the name of `curve` for the `openssl` command, or None if it needs explicit parameters."""
    if curve not in OPENSSL_CURVES:
        return None
    name = OPENSSL_CURVES[curve].name
    # Two curves are known only by their X9.62 names.
    return {"secp192r1": "prime192v1", "secp256r1": "prime256v1"}.get(name, name)


def _list_curve_identifiers(curves: Sequence[Curve]) -> list[str]:
    """Return a distinct macro suffix for each of `curves`: its name, or its index if names collide."""
    names = [re.sub("[^A-Z0-9]+", "_", curve.name.upper()) for curve in curves]
    return names if len({*names, "COUNT"}) > len(names) else list(map(str, range(len(curves))))


def _escape_markdown(value: object) -> str:
    """Return `value` as one line of text with every Markdown metacharacter escaped."""
    return re.sub(r"[\\`*_\[\]<>|#&~!$]", r"\\\g<0>", " ".join(str(value).split()))
