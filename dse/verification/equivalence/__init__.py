"""Register-for-register equivalence checking of a cell netlist against its RTL."""
