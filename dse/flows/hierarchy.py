"""The instance tree of a design's Verilog: its replicated cores, and the unit names of the breakdowns."""

import re
from collections.abc import Iterator

from dse.rtl.source import CORE_MODULE, Rtl

#: The instance names from the top module down.
type InstancePath = tuple[str, ...]

#: The unit name of all instances of a replicated core together.
CORES_UNIT = "cores"
#: The instance that marks an arithmetic core. The breakdowns list the children of each of its ancestors.
_SEQUENCER = "sequencer"

_MODULE_HEADER = re.compile(r"^[ \t]*module\s+([\w$]+)", re.MULTILINE)
_INSTANCE = re.compile(r"^[ \t]*([\w$]+) +([\w$]+) *\(", re.MULTILINE)


def split_modules(verilog: str) -> dict[str, str]:
    """Return the text of each module of `verilog` by name, with the comments that precede it."""
    texts = re.split(r"endmodule\b", verilog)
    return {header[1]: f"{text}endmodule\n" for text in texts if (header := _MODULE_HEADER.search(text))}


class Hierarchy:
    """The instances at and below the top module of `rtl`. An instantiation must begin its line."""

    def __init__(self, rtl: Rtl) -> None:
        modules = split_modules(rtl.verilog)

        def iterate_instances(module: str, path: InstancePath) -> Iterator[tuple[InstancePath, str]]:
            yield path, module
            for child_module, name in _INSTANCE.findall(modules.get(module, "")):
                if child_module in modules:
                    yield from iterate_instances(child_module, (*path, name))

        #: The module of each instance. The top module's path is empty.
        self.modules = dict(iterate_instances(rtl.top, ()))
        cores = [path for path, module in self.modules.items() if module == CORE_MODULE]
        #: The instances of `CORE_MODULE`, if there are several.
        self.replicated_cores = cores if len(cores) > 1 else []
        self._containers = {
            path[:depth]
            for path in self.modules
            if path[-1:] == (_SEQUENCER,)
            for depth in range(1, len(path))
        }

    def get_unit(self, path: InstancePath) -> str:
        """Return the unit of the logic in the instance `path`, such as `hash` or `core.multiplier`."""
        depth = 1
        while depth < len(path) and path[:depth] in self._containers:
            depth += 1
        for core in self.replicated_cores:
            if path[: len(core)] == core:
                return ".".join((CORES_UNIT, *path[len(core) : depth]))
        return ".".join(path[:depth])
