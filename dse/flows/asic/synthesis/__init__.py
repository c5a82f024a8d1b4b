"""Logic synthesis: word-level cells to a netlist of library cells."""
