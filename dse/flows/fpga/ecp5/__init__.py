"""The description of the Lattice ECP5 family."""
