"""Activity in the Switching Activity Interchange Format (SAIF)."""

import re
from collections.abc import Iterator

import numpy as np

from dse.power.model import NetActivity
from dse.power.netlist_reader import NetlistModule, StructuralNetlist

#: The file spans this many cycles of the mean activity, since its counts are integers.
_CYCLE_COUNT = 10**7


def format_saif(netlist: StructuralNetlist, activity: NetActivity, clock_mhz: float) -> Iterator[str]:
    """Yield the text that gives `activity` for every net and cell pin of `netlist`, the instance `dut`."""
    duration_ps = round(_CYCLE_COUNT * 1e6 / clock_mhz)
    high_times = np.rint(activity.duty * duration_ps).astype(np.int64).tolist()
    toggles = np.rint(activity.toggle_rate * _CYCLE_COUNT).astype(np.int64).tolist()
    records = [
        f"(T0 {duration_ps - high_time}) (T1 {high_time}) (TX 0) (TC {toggle_count}))"
        for high_time, toggle_count in zip(high_times, toggles, strict=True)
    ]

    def format_module(module: NetlistModule) -> Iterator[str]:
        yield " (NET\n"
        for name, net in module.nets.items():
            if net > 1:
                yield f"  ({_escape_name(name.removeprefix('\\').replace(' ', ''))} {records[net]}\n"
        yield " )\n"
        for group in module.groups:
            pins = list(map(_escape_name, group.nets))
            for instance, *nets in np.stack([group.instances, *group.nets.values()], axis=1).tolist():
                name = _escape_name(netlist.instance_names[instance])
                entries = "".join(f"   ({pin} {records[net]}\n" for pin, net in zip(pins, nets, strict=True))
                yield f" (INSTANCE {name}\n  (NET\n{entries}  )\n )\n"

    yield '(SAIFILE\n(SAIFVERSION "2.0")\n(DIRECTION "backward")\n(PROGRAM_NAME "ecdsa-dse")\n'
    yield f"(DIVIDER / )\n(TIMESCALE 1 ps)\n(DURATION {duration_ps})\n(INSTANCE dut\n"
    yield from format_module(netlist.top)
    for module in netlist.modules.values():
        body = "".join(format_module(module)) if module.replicas else ""
        for replica in module.replicas:
            yield from (f"(INSTANCE {_escape_name(replica)}\n", body, ")\n")
    yield ")\n)\n"


def _escape_name(name: str) -> str:
    """Escape the special characters but the dot, with which OpenSTA would not find an instance."""
    return re.sub(r"[^\w.]", r"\\\g<0>", name)
