"""Arithmetic and storage units. They do not depend on the microcode."""
