"""The storage of an elaborated Amaranth design."""

from amaranth.hdl._mem import MemoryInstance


def list_registers(fragment):
    """Return every signal that `fragment` or a submodule assigns in the `sync` domain."""
    assigned = (statement._lhs_signals() for statement in fragment.statements.get("sync", ()))
    children = (list_registers(child) for child, *_ in fragment.subfragments)
    return [signal for signals in (*assigned, *children) for signal in signals]


def list_memory_words(fragment):
    """Return every row of each writable memory in `fragment`."""
    if isinstance(fragment, MemoryInstance):
        return [fragment._data[index] for index in range(fragment._data.depth) if fragment._write_ports]
    return [word for child, *_ in fragment.subfragments for word in list_memory_words(child)]
