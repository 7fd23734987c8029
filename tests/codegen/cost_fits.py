"""From measured builds to what each part takes, and to a margin that makes their sum a bound."""

import sys

import numpy as np
from scipy.optimize import linprog, nnls

RIDGE = {"flash": 0.01, "stack": 0.3, "cycles": 1e-3, "push": 1e-3}
SPARE = {"flash": 32, "stack": 7, "cycles": 10, "push": 10}  # added to every bound
SPARE_SHARE = 0.045  # and this, of cycles
BEYOND = 1.3  # times the errors that were seen
MOST_LEVERAGE = 0.85  # a build that alone has some part says little of how the next will differ
CYCLES = "cycles", "push"


def fit_family(parts, measured, title, doubt=1):
    pairs = [(own, figures) for own, figures in zip(parts, measured, strict=True) if figures]
    fitted, looseness = {}, []
    for figure in dict.fromkeys(name for _, figures in pairs for name in figures):
        field = {"cycles": "work", "push": "push"}.get(figure, "code")
        counts, values = zip(
            *((getattr(own, field), got[figure]) for own, got in pairs if got.get(figure) is not None), strict=True
        )
        fitted[figure] = fit(counts, np.array(values, float), figure, doubt if figure != "stack" else 1)
        spare = np.array([bound(fitted[figure], own) for own in counts]) - values
        looseness.append(
            f"{figure} +{np.median(spare / values):.0%}" if figure in CYCLES else f"{figure} +{np.median(spare):.0f}"
        )
    sys.stderr.write(f"{title}, {len(pairs)} builds: {', '.join(looseness)}\n")
    return fitted


def bound(fitted, counts):
    return fitted["margin"] + sum(count * sum(fitted["parts"].get(part, (0,))) for part, count in counts.items())


def fit(parts, values, figure, doubt=1):
    """What each part takes, by least squares, and how much more it may.

    The second covers, for every build, the error either way of a fit that left that build out. So a bound is loose only
    where the compiler was seen to be fickle, as it is with very few dimensions.
    """
    names, counts = np.array(list(parts[0])), np.array([list(own.values()) for own in parts], float)
    kept = sorted(at for at in np.unique(counts, axis=1, return_index=True)[1] if counts[:, at].any())
    names, counts, relative = names[kept].tolist(), counts[:, kept], figure in CYCLES
    weighted, wanted = (counts / values[:, None], np.ones(len(values))) if relative else (counts, values)
    ways = ways_to_count(names, counts)
    # No work takes less than no time, which keeps a fit sane beyond the sizes that it saw. Code can shrink, though.
    basis = ways if relative else np.eye(len(names))
    columns = weighted @ basis.T
    ridge = np.diag(
        RIDGE.get(figure, 0.1) ** 0.5 * (np.abs(columns).max(axis=0) if relative else np.array(names) != "base")
    )
    padded, targets = np.vstack([columns, ridge]), np.r_[wanted, np.zeros(len(ridge))]
    amounts = nnls(padded, targets, maxiter=10_000)[0] if relative else np.linalg.lstsq(padded, targets)[0]
    used = padded[:, amounts != 0]
    leverage = np.minimum(np.sum(used * np.linalg.pinv(used).T, axis=1)[: len(values)], MOST_LEVERAGE)
    errors, each = (wanted - columns @ amounts) / (1 - leverage), amounts @ basis
    more = (
        BEYOND * cover(weighted @ ways.T, np.maximum(errors, -0.7 * errors)) @ ways
        + SPARE_SHARE * doubt * relative * each
    )
    pairs = np.round(np.column_stack([each, more]), 2).tolist()
    return {
        "margin": round(SPARE.get(figure, 0) * min(doubt, 2.5)),
        "parts": {name: pair for name, pair in zip(names, pairs, strict=True) if any(pair)},
    }


def ways_to_count(names, counts):
    """Each part; and for one that is counted under a flag, the same without that flag."""
    ways = list(np.eye(len(names)))
    for at, name in enumerate(names):
        whole = name.partition(",")[0] if "," in name else "base"
        if whole in names and whole != name and (counts[:, names.index(whole)] >= counts[:, at]).all():
            ways.append(ways[names.index(whole)] - ways[at])
    return np.array(ways)


def cover(columns, errors):
    """The least amounts that add up to every error. A rare part is dear, as it would cover only one odd build."""
    return linprog(np.sqrt(np.mean(columns**2, axis=0)), -columns, -errors).x
