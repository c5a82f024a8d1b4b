"""The conformance suites that every multiplier, inverter and set of point formulas must pass."""
