"""A .svmk reader that follows docs/model-file.md and uses the standard library alone."""

import itertools
import json
import math
import struct
import zlib

CODES = {"u1": "B", "u2": "H", "i1": "b", "i2": "h", "i4": "i", "f4": "f", "f8": "d"}


def split(content):
    """The description and the array bytes."""
    magic, version, length, size, checksum = struct.unpack_from("<8sIIQI", content)
    assert (magic, version, size) == (bytes.fromhex("53564D4B0D0A1A0A"), 1, len(content))
    assert checksum == zlib.crc32(content[:24] + content[28:])
    return json.loads(zlib.decompress(content[28 : 28 + length])), content[28 + length :]


def read(content):
    description, arrays = split(content)

    def resolve(part):
        if not isinstance(part, dict):
            return part
        if "stored" not in part:
            return {key: resolve(value) for key, value in part.items()}
        shape = part["shape"]
        flat = struct.unpack_from(f"<{math.prod(shape)}{CODES[part['stored']]}", arrays, part["at"])
        flat = list(map({"f": float, "i": int, "b": bool}[part["kind"]], flat))
        for size in reversed(shape[1:]):
            flat = [flat[at : at + size] for at in range(0, len(flat), size)]
        return flat

    return resolve(description)


def dot(a, b):
    return sum(p * q for p, q in zip(a, b, strict=True))


def kernel(settings, a, b):
    if settings["name"] == "rbf":
        return math.exp(-settings["gamma"] * sum((p - q) ** 2 for p, q in zip(a, b, strict=True)))
    if settings["name"] == "linear":
        return dot(a, b)
    inner = settings["gamma"] * dot(a, b) + settings["coef0"]
    return math.tanh(inner) if settings["name"] == "sigmoid" else inner ** settings["degree"]


def scores(model, x):
    if model["task"] == "novelty" and not all(map(math.isfinite, x)):
        return [min(model["intercepts"][0], -1)]
    if "reject" in model and not in_range(model, x):
        unknown = len(model["class_names"]) - 1 - ("detector" in model)
        return [4 if index == unknown else -4 for index in range(len(model["class_names"]))]
    transform, alphas, z = model["transform"], model["alphas"], []
    for j, reading in enumerate(x):
        reading = transform["mean"][j] if math.isnan(reading) else min(max(reading, -1e100), 1e100)
        if "clip_low" in transform:
            reading = min(max(reading, transform["clip_low"][j]), transform["clip_high"][j])
        z.append((reading - transform["offset"][j]) * transform["factor"][j])
    if "projection" in transform:
        centred = [value - centre for value, centre in zip(z, transform["centre"], strict=True)]
        z = [dot(centred, column) for column in zip(*transform["projection"], strict=True)]
    values = [kernel(model["kernel"], z, vector) for vector in model["vectors"]]
    return [
        intercept + sum(alphas["values"][e] * values[alphas["columns"][e]] for e in range(start, end))
        for intercept, (start, end) in zip(model["intercepts"], itertools.pairwise(alphas["starts"]), strict=True)
    ]


def pairs(model):
    return itertools.combinations(range(len(model["class_names"])), 2)


def answer(model, x):
    """A class index, or a value."""
    found = scores(model, x)
    if model["rule"] == "value":
        return found[0]
    if model["rule"] == "argmax":
        return found.index(max(found))
    votes = [second if score < 0 else first for score, (first, second) in zip(found, pairs(model), strict=True)]
    return max(range(len(model["class_names"])), key=votes.count)


def probabilities(model, x):
    lines = zip(scores(model, x), model["calibration"]["slopes"], model["calibration"]["offsets"], strict=True)
    odds = [math.exp(min(max(slope * score + offset, -30), 30)) for score, slope, offset in lines]
    against = [0.0] * len(model["class_names"])
    if model["rule"] == "argmax":
        against = [1 / value for value in odds]
    else:
        for value, (first, second) in zip(odds, pairs(model), strict=True):
            against[first] += 1 / value
            against[second] += value
    weights, winner = [1 / (1 + total) for total in against], answer(model, x)
    weights[winner] = max(weights[winner], 1.001 * max(weights[:winner] + weights[winner + 1 :]))
    return [weight / sum(weights) for weight in weights]


def in_range(model, x):
    features = model["features"]
    for reading, low, high, had_gaps in zip(x, features["low"], features["high"], features["had_gaps"], strict=True):
        width = high - low or max(abs(low), 1)
        if not (had_gaps if math.isnan(reading) else low - width <= reading <= high + width):
            return False
    return True
