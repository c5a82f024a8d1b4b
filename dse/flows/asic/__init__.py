"""The Liberty flow: RTL to a sized netlist of standard cells, with its area and clock period."""

from dse.flows.asic.target import NAMED_LIBRARIES, LibertyTarget, liberty_target, require_corner_name

__all__ = ["NAMED_LIBRARIES", "LibertyTarget", "liberty_target", "require_corner_name"]
