"""Energy: the toggles of a mapped netlist on real inputs, and the power tables of its library."""
