"""Windows of raw samples, and their features."""
