"""The inner loops of the context model, which Numba compiles.

With NumPy alone they take several times as long, as each would have to list every term
of a sparse product. Only the functions that need them import this package, so a program
that uses the cuts does not load Numba. The compiled code is kept on disk.
"""
