"""The Numba code: kernels, SMO and the quadratic programs that it solves."""
