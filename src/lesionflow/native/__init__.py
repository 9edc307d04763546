"""All that leans on numba's internals: the vector type, the compile options and the store of machine code."""
