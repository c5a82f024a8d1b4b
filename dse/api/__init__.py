"""The functions of the public API that run the toolkit end to end."""
