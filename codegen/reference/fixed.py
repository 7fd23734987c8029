"""A fixed-point plan's numbers, and the integer reference: what the header computes from them, bit for bit."""

from dataclasses import dataclass

import numpy as np

from svmkit.arrays import in_blocks
from svmkit.codegen.reference import ranges
from svmkit.codegen.reference.inputs import Inputs
from svmkit.codegen.reference.integers import (
    HALVINGS_A_TURN,
    INT32_MAX,
    MISSING,
    TOP_BIT_EXPONENT,
    exact_product,
    exp2_q16,
    exp2_q30,
    power_q30,
    rescale,
    shift_round,
    tanh_q30,
    to_float,
)
from svmkit.codegen.reference.terms import Terms
from svmkit.model import Model
from svmkit.targets import Target
from svmkit.types import Array, Precision


@dataclass(frozen=True, eq=False)
class Mixing:
    """A projection whose weights are small whole numbers. steps = steps @ weights >> shift, saturating at +-limit."""

    weights: Array  # features x dimensions
    shift: int
    limit: int

    @property
    def bits(self) -> int:
        return 4 if np.abs(self.weights).max() < 8 and self.weights.shape[1] % 2 == 0 else 8

    def apply(self, steps: Array) -> Array:
        return np.asarray(np.clip(shift_round(exact_product(steps, self.weights), self.shift), -self.limit, self.limit))


@dataclass(frozen=True, eq=False)
class FixedKernel:
    """From steps to kernel values. `>>` rounds to the nearest.

    z       = steps * scales >> scale_shift                   one unit for every dimension
    weights = z * gains >> gain_shift                         times each dimension's grid step
    dot     = weights . (codes - zeros)
    RBF:      2^-(t / 2^shift), with t = |z|^2 + offsets - (dot << dot_shift); 0 if |z| > radius
    sigmoid:  a function of (offsets + dot) / 2^shift
    poly:     ((offsets + dot) / 2^shift)^degree
    """

    scales: Array  # per dimension, or features x components
    scale_shift: int
    radius: int  # beyond it RBF is out of every vector's reach, and other kernels saturate
    gains: Array
    gain_shift: int
    zeros: Array
    terms: Terms  # its vectors are the codes
    n_outliers: int  # the last vectors, whose codes take 32 bits
    offsets: Array
    dot_shift: int
    shift: int
    table_bits: int  # of the 16-bit exponential
    mixing: Mixing | None = None  # which comes first


@dataclass(frozen=True, eq=False)
class Sums:
    """sum = intercept + the total of (coefficient * value >> term_shift), which is the score times 2^shift."""

    bits: int
    shift: int
    term_shift: int
    intercepts: Array
    broken: int  # the model's `broken_score`
    output_shift: int  # from a sum to a 32-bit score


@dataclass(frozen=True, eq=False)
class FixedPlan:
    model: Model
    target: Target
    wide: bool  # 64-bit dot products, for a model that 32 bits do not serve
    precise: bool  # 32-bit weights and coefficients and 30-bit kernel values, which wide arithmetic always has
    inputs: Inputs
    sums: Sums
    weights: Array | None = None  # scores x features, for a linear model
    kernel: FixedKernel | None = None

    @property
    def precision(self) -> Precision:
        return self.target.precision

    @property
    def rescales(self) -> bool:
        """A linear score follows a reading however far it goes, unless the model clips it."""
        return self.kernel is None and self.model.transform.clip_low is None

    @property
    def score_exponent(self) -> int:
        """The exponent field of a score whose top bit is bit 31, less 1 since that bit carries into it."""
        return TOP_BIT_EXPONENT - self.score_shift

    @property
    def score_shift(self) -> int:
        """`scores_fixed` are the scores times 2^score_shift."""
        return self.sums.shift - self.sums.output_shift

    def quantize(self, X: Array) -> Array:
        return self.inputs.to_fixed(self.model.rows(X), self.inputs.shifts).astype(np.int32)

    def scores(self, X: Array) -> Array:
        sums, halvings = self._float_sums(X)
        return to_float(self._outputs(sums), self.score_shift - halvings)

    def predict(self, X: Array) -> Array:
        return self.scores(X)[:, 0] if self.model.rule == "value" else self.model.decide(self._float_sums(X)[0])

    def predict_input(self, X: Array) -> Array:
        """`_predict`, or for the features of windows, `_predict_stream`."""
        whole = self.model.window is not None and self.model.rule != "value"
        return self.predict_fixed(self.inputs.exactly(self.model.rows(X))) if whole else self.predict(X)

    def scores_fixed(self, Q: Array) -> Array:
        sums, halvings = self._fixed_sums(Q)
        return rescale(self._outputs(sums), halvings)

    def predict_fixed(self, Q: Array) -> Array:
        return self.scores_fixed(Q)[:, 0] if self.model.rule == "value" else self.model.decide(self._fixed_sums(Q)[0])

    def _outputs(self, sums: Array) -> Array:
        return np.asarray(np.clip(sums >> self.sums.output_shift, -INT32_MAX, INT32_MAX))

    def _float_sums(self, X: Array) -> tuple[Array, Array]:
        X = self.model.rows(X)
        outside = None if self.model.reject is None else ranges.out_of_range(self.model.features, X)
        return self._all_sums(self.inputs.to_fixed(X, self.inputs.fine), outside)

    def _fixed_sums(self, Q: Array) -> tuple[Array, Array]:
        model, Q = self.model, np.asarray(Q, np.int64).reshape(-1, self.model.n_features)
        outside = None if model.reject is None else ranges.out_of_range_fixed(model.features, Q, self.inputs.shifts)
        return self._all_sums(self.inputs.refine(Q), outside)

    def _all_sums(self, readings: Array, broken: Array | None) -> tuple[Array, Array]:
        """The sums, and how often each row's are halved."""
        if self.rescales:
            sums, halvings = self._rescaled_sums(*self.inputs.coarsened(readings))
        else:
            width, halvings = 0 if self.kernel is None else len(self.kernel.offsets), np.zeros((len(readings), 1), int)
            sums = in_blocks(self._totals, self.inputs.steps(readings), width, 16) + self.sums.intercepts
        if self.model.task == "novelty":
            broken = (readings == MISSING).any(axis=1)
        if broken is not None:
            sums = np.where(broken[:, None], self.sums.broken * self.model.broken_signs >> halvings, sums)
        return sums, halvings

    def _rescaled_sums(self, steps: Array, halvings: Array) -> tuple[Array, Array]:
        """Whenever the steps grow coarser, the sums so far follow them."""
        sums = in_blocks(self._totals, steps * (halvings == 0), 0, 16) + self.sums.intercepts
        for level in range(HALVINGS_A_TURN, int(halvings.max(initial=0)) + 1, HALVINGS_A_TURN):
            rows = halvings[:, -1] >= level
            sums[rows] = (sums[rows] >> HALVINGS_A_TURN) + self._totals(steps[rows] * (halvings[rows] == level))
        return sums, halvings[:, -1:]

    def _totals(self, steps: Array) -> Array:
        shift = self.sums.term_shift
        if self.weights is not None:
            return np.array([shift_round(steps * weights, shift).sum(axis=1) for weights in self.weights]).T
        assert self.kernel is not None
        values, down = self._kernel_values(self.kernel, steps)
        alphas, totals = self.kernel.terms.alphas, []
        for span in map(slice, alphas.starts[:-1], alphas.starts[1:]):
            columns = alphas.columns[span]
            shifts = shift if down is None else np.minimum(shift + down[columns], 62)
            totals.append(shift_round(alphas.values[span, None] * values[columns], shifts).sum(axis=0))
        return np.array(totals).T

    def _kernel_values(self, kernel: FixedKernel, steps: Array) -> tuple[Array, Array | None]:
        """Vectors x rows, and for a polynomial how many more bits each term is shifted by."""
        steps = steps if kernel.mixing is None else kernel.mixing.apply(steps)
        scaled = steps * kernel.scales if kernel.scales.ndim == 1 else exact_product(steps, kernel.scales)
        z = np.clip(shift_round(scaled, kernel.scale_shift), -kernel.radius, kernel.radius)
        weights = shift_round(z * kernel.gains, kernel.gain_shift)
        dots = exact_product(kernel.terms.vectors, weights.T) - weights @ kernel.zeros
        if self.model.kernel.name == "sigmoid":
            return tanh_q30(kernel.offsets[:, None] + dots, kernel.shift), None
        if self.model.kernel.name == "poly":
            return power_q30(kernel.offsets[:, None] + dots, kernel.shift, self.model.kernel.degree)
        # The float sum only rules out rows whose integer sum would overflow.
        energies = np.square(z).sum(axis=1)
        within = (np.square(z, dtype=np.float64).sum(axis=1) < 2.0 * kernel.radius**2) & (energies < kernel.radius**2)
        t = (energies + kernel.offsets[:, None] - (dots << kernel.dot_shift)) * within
        values = (
            exp2_q30(t, kernel.shift, wide=self.wide) if self.precise else exp2_q16(t, kernel.shift, kernel.table_bits)
        )
        return values * within, None
