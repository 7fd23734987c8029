"""Files and recordings in, a `Dataset` out."""
