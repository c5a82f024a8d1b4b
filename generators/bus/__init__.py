"""Bus wrappers for a core: the register map, the register block and the protocols."""
