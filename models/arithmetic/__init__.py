"""Integer algorithms: the reference models of the hardware units."""
