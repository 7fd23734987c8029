"""From rows to a `Model`: training, search, calibration and shrinking."""
