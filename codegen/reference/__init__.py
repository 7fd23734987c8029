"""A plan's numbers, and the header's arithmetic on them in NumPy."""
