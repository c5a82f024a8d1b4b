"""Exceptions raised by the models and the generators."""


class Impossible(Exception):
    """The parameter combination cannot be built. The message names the cause and the parameter to change."""


class RangeOverflow(Impossible):
    """Range analysis cannot prove that a value fits its register or operand port."""
