"""The intermediate representation (IR) of a program, and its reference interpreter."""
