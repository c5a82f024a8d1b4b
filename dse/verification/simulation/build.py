"""Compilation of Verilog and a C++ testbench into an executable, cached by content."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Literal, get_args

from dse.errors import InputError
from dse.rtl.source import Rtl
from dse.runtime import subprocesses
from dse.runtime.cache import CacheEntry, compute_digest
from dse.verification.simulation import state_layout

SimulatorName = Literal["cxxrtl", "verilator"]

_CPP_DIRECTORY = Path(__file__).parent / "cpp"
_CXXRTL_RUNTIME = "pyosys/share/include/backends/cxxrtl/runtime"
_CXX_STANDARD = "-std=c++23"
_EXECUTABLE_NAME = "simulate"

#: CXXRTL's values are short arrays. With their loops unrolled they stay in registers, which makes a wide
#: core twice as fast as under -O2, and compiles faster.
_CXXRTL_OPTIMIZATION = ["-O1", "-fpeel-loops"]

# An SRAM starts with seeded random contents, as a macro does. Other state starts at 0.
_CXXRTL_SCRIPT = """
read_verilog design.v
hierarchy -top {top}
rename -top dut
proc
memory_collect a:single_port_sram %m
setundef -params -random 1 a:single_port_sram
flatten
{keep_commands}
opt_clean; opt_dff {dff_options}
write_json named.json
opt_clean {clean_options}; splitnets -driver; opt_clean {clean_options}
write_json design.json
write_cxxrtl -g{debug_level} design.cc
"""


def require_compiler() -> list[str]:
    """Return the C++ compiler command: `$CXX`, or else the first of c++, g++ and clang++ on the path."""
    if command := shlex.split(os.environ.get("CXX", "")):
        if not shutil.which(command[0]):
            raise InputError(f"CXX names {command[0]}, which is not installed; set it to a C++ compiler")
        return command
    for name in ("c++", "g++", "clang++"):
        if shutil.which(name):
            return [name]
    raise InputError(
        "simulation needs a C++ compiler, and none was found; install one "
        "(Debian or Ubuntu: apt install g++; macOS: xcode-select --install), or set CXX"
    )


def format_ports_header(rtl: Rtl, members: Iterable[str], extra_macros: Iterable[str] = ()) -> str:
    """Return ports.h: the macros that name the reset and the signature's `members`, and `extra_macros`."""
    ports = [rtl.reset, *(name.removesuffix("_") for name in members)]
    macros = [f"CXXRTL_{name} p_{name.replace('_', '__')}" for name in ports]
    macros += [f"RESET {rtl.reset}", f"RESET_LEVEL {str(rtl.reset == 'rst').lower()}", *extra_macros]
    return "".join(f"#define {macro}\n" for macro in macros)


def build_simulator(
    rtl: Rtl,
    testbench: str,
    simulator: SimulatorName,
    ports_header: str,
    models: Sequence[Path] = (),
    kept_wires: Sequence[str] = (),
) -> Path:
    """Return the executable that runs `testbench`, a file in cpp/, on `rtl`.

    `ports_header` is the text of ports.h. `models` are further Verilog files, such as a netlist's cells.
    `kept_wires` are Yosys patterns of hierarchical names: CXXRTL keeps those wires readable.
    """
    if simulator not in get_args(SimulatorName):
        raise InputError(f"unknown simulator {simulator!r}; use {' or '.join(get_args(SimulatorName))}")
    if models and simulator != "verilator":
        raise InputError("cell models need the simulator verilator")
    compiler = require_compiler()
    if simulator == "verilator" and not shutil.which("verilator"):
        raise InputError("verilator is not installed; install it (Debian or Ubuntu: apt install verilator)")
    cpp_paths = (*sorted(_CPP_DIRECTORY.glob("*.h")), _CPP_DIRECTORY / testbench)
    sources = {path.name: path.read_text() for path in cpp_paths}
    sources["ports.h"] = ports_header
    sources["design.v"] = "\n".join([rtl.verilog, *(path.read_text() for path in models)])
    simulator_version = version("pyosys") if simulator == "cxxrtl" else _query_version("verilator")

    def compile_sources(directory: Path) -> str:
        for name, text in sources.items():
            (directory / name).write_text(text)
        if simulator == "cxxrtl":
            _compile_with_cxxrtl(rtl.top, testbench, compiler, kept_wires, directory)
        else:
            # A cell netlist has no loops to unroll, and is slow to compile.
            optimization = "-O1" if models else "-O2 -fpeel-loops"
            _compile_with_verilator(rtl.top, testbench, compiler, optimization, directory)
        return _EXECUTABLE_NAME

    build_logic = [Path(path).read_text() for path in (__file__, state_layout.__file__)]
    key = compute_digest(
        rtl.top,
        sources,
        list(kept_wires),
        simulator_version,
        compiler,
        _query_version(*compiler),
        build_logic,
    )
    entry = CacheEntry("simulators", key, str)
    return entry.directory / entry.get_or_compute(compile_sources)


def _compile_with_cxxrtl(
    top: str, testbench: str, compiler: list[str], kept_wires: Sequence[str], directory: Path
) -> None:
    has_probes = "WITH_PROBES" in (directory / "ports.h").read_text()
    script = _CXXRTL_SCRIPT.format(
        top=top,
        keep_commands="\n".join(f"setattr -set keep 1 w:{pattern}" for pattern in kept_wires),
        # Without its internal names a model is faster, but probes need them.
        clean_options="" if has_probes else "-purge",
        # `-keepdc` keeps the flip-flops whose input is constant, so that faults reach all of the Verilog's.
        dff_options="-keepdc" if has_probes else "",
        debug_level=2 if has_probes else 0,
    )
    subprocesses.run_yosys("cxxrtl", script, directory)
    state_layout.write_state_layout(directory, directory / "named.json", directory / "design.json")
    runtime_directory = distribution("pyosys").locate_file(_CXXRTL_RUNTIME)
    flags = [_CXX_STANDARD, *_CXXRTL_OPTIMIZATION, "-DNDEBUG", f"-I{runtime_directory}"]
    subprocesses.run_tool("compiler", [*compiler, *flags, testbench, "-o", _EXECUTABLE_NAME], directory)


def _compile_with_verilator(
    top: str, testbench: str, compiler: list[str], optimization: str, directory: Path
) -> None:
    """Compile the sources in `directory`, which also receives the logs and the executable.

    Verilator's makefiles refuse a path with a space, so make runs in the system's temporary directory.
    """
    if len((temporary_root := str(Path(tempfile.gettempdir()).resolve())).split()) > 1:
        raise InputError(f"Verilator cannot build in {temporary_root}; set TMPDIR to a path without spaces")
    with tempfile.TemporaryDirectory(prefix="dse-verilator-") as temporary_name:
        build_directory = Path(temporary_name)
        for path in (*directory.glob("*.h"), directory / testbench):
            shutil.copy(path, build_directory)
        design_flags = ["design.v", "--top-module", top, "--prefix", "Vdut", "--no-timing"]
        design_flags += ["-Wno-fatal", "-Wno-lint", "--x-assign", "unique", "--x-initial", "unique"]
        build_flags = ["--cc", "-O3", "--Mdir", temporary_name, "--no-MMD", "-o", _EXECUTABLE_NAME]
        build_flags += ["--exe", str(build_directory / testbench)]
        build_flags += ["-CFLAGS", f"{_CXX_STANDARD} -DWITH_VERILATOR"]
        subprocesses.run_tool("verilator", ["verilator", *design_flags, *build_flags], directory)
        variables = [f"{name}={shlex.join(compiler)}" for name in ("CXX", "LINK")]
        variables += [f"OPT_FAST={optimization}", "OPT_GLOBAL=-O1"]
        subprocesses.run_tool(
            "compiler", ["make", "-C", temporary_name, "-f", "Vdut.mk", *variables], directory
        )
        shutil.move(build_directory / _EXECUTABLE_NAME, directory)


@cache
def _query_version(*command: str) -> bytes:
    return subprocess.run([*command, "--version"], capture_output=True, check=False).stdout
