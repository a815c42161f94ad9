"""The inner loops of the neighbour index, which Numba compiles.

With NumPy alone they take several times as long, as each would have to list every term
of a sparse product. Only the index imports this package, so no other model loads Numba
or waits for it. The compiled code is kept on disk.
"""
