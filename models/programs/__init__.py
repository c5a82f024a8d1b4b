"""The ECDSA programs. Each has one source, whose trace is interpreted, counted and compiled."""
