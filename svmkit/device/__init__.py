"""Compiling a header, and running it on an emulated core or a board."""
