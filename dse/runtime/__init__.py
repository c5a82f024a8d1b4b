"""The cache, file I/O, subprocesses and executors."""
