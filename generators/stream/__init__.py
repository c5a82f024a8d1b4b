"""The AXI4-Stream engine: the packet format, the parser, a queue for each core, and the responder."""
