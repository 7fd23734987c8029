"""An int8 network as a careful engineer would make one: trained with its rounding in the loop and noise on its inputs.

It is handed integer readings, so it pays nothing to convert floats. Features in one unit share one scale.
"""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np

from svmkit.device.calls import Call
from svmkit.model.features import Features

INPUT_STEPS, HIDDEN_STEPS = 32, 16  # in a standard deviation; in a hidden unit's 1
BATCH, STEPS = 128, 6000


class Network:
    def __init__(self, X, y, widths, noise):
        self.shared = Features.of(X).in_one_unit
        spread = np.sqrt(X.var(axis=0).mean()) * 1.5 if self.shared else X.std(axis=0) + 1e-9
        self.mean = X.mean() if self.shared else X.mean(axis=0)
        self.unit = 2 ** np.ceil(np.log2(spread)) / 256  # of the integer readings
        self.gain = np.rint(INPUT_STEPS * self.unit / spread * 2**9) * np.ones(X.shape[1])
        self.centre = np.clip(np.rint(self.mean / self.unit), -(2**31), 2**31 - 1) * np.ones(X.shape[1])
        sizes, random = [X.shape[1], *widths, y.max() + 1], np.random.default_rng(0)
        self.weights = [random.normal(0, (2 / a) ** 0.5, (a, b)).astype("f") for a, b in pairwise(sizes)]
        self.biases = [np.zeros(size, "f") for size in sizes[1:]]
        self._train((self._inputs(X) / INPUT_STEPS).astype("f"), np.eye(sizes[-1], dtype="f")[y], noise, random)

    def readings(self, X):
        return np.clip(np.rint(X / self.unit), self.centre - 2**20, self.centre + 2**20)

    def score(self, X, y):
        return np.mean(self.predict(X) == y)

    def predict(self, X):
        return self._forward(self._inputs(X) / INPUT_STEPS)[0][-1].argmax(axis=1)

    def _inputs(self, X):
        return np.clip((self.readings(X) - self.centre) * self.gain // 2**9, -127, 127)

    def _shift(self, layer):
        return int(np.floor(np.log2(127 / np.abs(self.weights[layer]).max())))

    def _forward(self, points):
        values, rounded = [points], []
        for layer, (weights, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            rounded.append(np.rint(weights * 2 ** self._shift(layer)) / 2 ** self._shift(layer))
            sums, hidden = values[-1] @ rounded[-1] + bias, layer < len(self.weights) - 1
            values.append(np.clip(np.floor(sums * HIDDEN_STEPS), 0, 255) / HIDDEN_STEPS if hidden else sums)
        return values, rounded

    def _train(self, points, targets, noise, random):
        parts = self.weights + self.biases
        means, squares = ([np.zeros_like(part) for part in parts] for _ in range(2))
        jitter = noise * random.standard_normal((4096, points.shape[1]), "f")
        for step in range(1, STEPS + 1):
            batch, start = random.integers(len(points), size=BATCH), random.integers(4096 - BATCH)
            values, rounded = self._forward(points[batch] + jitter[start : start + BATCH])
            odds = np.exp(np.maximum(values[-1] - values[-1].max(axis=1, keepdims=True), -30))
            errors, slopes = (odds / odds.sum(axis=1, keepdims=True) - targets[batch]) / BATCH, {}
            for layer in reversed(range(len(rounded))):
                slopes[layer] = values[layer].T @ errors + 1e-4 * self.weights[layer]
                slopes[len(rounded) + layer] = errors.sum(axis=0)
                errors = (errors @ rounded[layer].T) * (values[layer] > 0) if layer else None
            rate = 0.01 * min(step / 100, 1, 1.5 * (1 - step / STEPS)) * min(1, 12 / points.shape[1] ** 0.5)
            for at, slope in slopes.items():
                means[at] += 0.1 * (slope + 1e-12 - means[at])
                squares[at] += 0.01 * (slope**2 + 1e-24 - squares[at])
                parts[at] -= rate * means[at] / (np.sqrt(squares[at]) + 1e-8)

    def as_peer(self):
        def table(kind, name, values):
            return f"static const {kind} {name}[] = {{{','.join(map(str, np.rint(values).astype(int).ravel()))}}};\n"

        width, at = len(self.gain), "0" if self.shared else "j"
        centre = "int16_t" if np.abs(self.centre).max() < 2**15 else "int32_t"
        text = "#include <stdint.h>\n" + table(centre, "centre", self.centre[: 1 if self.shared else None])
        text += table("uint8_t", "gain", self.gain[: 1 if self.shared else None])
        body = f"""int8_t v0[{width}];
            for (int j = 0; j < {width}; j++) {{
                int32_t q = ((x[j] - centre[{at}]) * gain[{at}]) >> 9;
                v0[j] = q < -127 ? -127 : q > 127 ? 127 : q;
            }}
            int best = 0; int32_t top = INT32_MIN;"""
        for i, weights in enumerate(self.weights):
            scale, (n_in, n_out) = 2 ** self._shift(i) * (HIDDEN_STEPS if i else INPUT_STEPS), weights.shape
            text += table("int8_t", f"w{i}", weights.T * 2 ** self._shift(i))
            text += table("int32_t", f"b{i}", self.biases[i] * scale)
            use = f"sum >>= {int(np.log2(scale / HIDDEN_STEPS))}; v{i + 1}[k] = sum < 0 ? 0 : sum > 255 ? 255 : sum;"
            last = i == len(self.weights) - 1
            body += f"""{"" if last else f"uint8_t v{i + 1}[{n_out}];"}
                for (int k = 0; k < {n_out}; k++) {{
                    int32_t sum = b{i}[k];
                    for (int j = 0; j < {n_in}; j++) sum += w{i}[k * {n_in} + j] * v{i}[j];
                    {"if (sum > top) { top = sum; best = k; }" if last else use}
                }}"""
        header = f"{text}static int peer(const int32_t *x) {{ {body} return best; }}\n"
        return SimpleNamespace(estimator=self, header=header, call=Call("peer", "int32_t", width, "int"))
