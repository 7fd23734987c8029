"""Random models and extreme inputs, under the sanitizers."""

import numpy as np
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.fixed import DoesNotFit
from svmkit.codegen.reference.integers import exact_product, exp2_q16, exp2_q30, power_q30, tanh_q30
from tests.codegen.compiling import SANITIZED, answers
from tests.codegen.synthetic import any_model, wild_rows


def check_against_reference(seed):
    model, X, precision = any_model(seed)
    plan = make_plan(model, precision)
    rows = np.vstack([X, wild_rows(model, X)])
    random, Q = np.random.default_rng(seed), None
    if precision != "float":
        extremes = random.choice([-(2**31), 1 - 2**31, -1, 0, 2**30, 2**31 - 1], rows.shape)
        Q = np.where(random.random(rows.shape) < random.random((len(rows), 1)) ** 4, extremes, plan.quantize(rows))
    got = answers(plan, rows, Q, SANITIZED)
    assert got.self_test == 1
    np.testing.assert_array_equal(got.in_range, model.in_range(rows))
    if precision == "float":
        error = np.abs(got.scores[: len(X)] - model.plain_scores(X)).max(axis=1)
        assert np.all(error <= 64 * plan.rounding_error(X) + 1e-4 * np.abs(got.scores[: len(X)]).max())
        if plan.centres is not None:
            assert np.isfinite(got.scores).all()
            np.testing.assert_array_equal(got.predict, model.decide(got.scores))
    else:
        np.testing.assert_array_equal(got.scores, plan.scores(rows))
        np.testing.assert_array_equal(got.predict, plan.predict(rows))
        np.testing.assert_array_equal(got.quantize, plan.quantize(rows))
        np.testing.assert_array_equal(got.scores_fixed, plan.scores_fixed(Q))
        np.testing.assert_array_equal(got.predict_fixed, plan.predict_fixed(Q))
    if model.calibration:
        np.testing.assert_allclose(got.probabilities.sum(axis=1), 1, atol=1e-5)
        np.testing.assert_array_equal(got.probabilities.argmax(axis=1), got.predict)


@settings(max_examples=16)
@given(st.integers(0, 2**31))
def test_c_is_the_reference_and_clean_under_the_sanitizers(seed):
    try:
        check_against_reference(seed)
    except DoesNotFit:
        reject()


@settings(max_examples=40)
@given(st.integers(0, 2**31))
def test_no_reading_can_overflow_a_sum(seed):
    model, _, precision = any_model(seed)
    try:
        plan = make_plan(model, "int8" if precision == "float" else precision)
    except DoesNotFit:
        reject()
    if plan.kernel is None:
        factors, largest = plan.weights, plan.inputs.limit
    else:
        factors, largest = plan.kernel.terms.alphas.dense(), 2**30 + 8 if plan.wide else 65535
    for row, intercept in zip(factors, plan.sums.intercepts, strict=True):
        terms = (abs(int(factor)) * largest + 2**plan.sums.term_shift // 2 for factor in row)
        worst = [(term, (term >> plan.sums.term_shift) + 1) for term in terms]
        assert max(product for product, _ in worst) < 2 ** (63 if plan.wide else 31)
        assert sum(term for _, term in worst) + abs(int(intercept)) < 2 ** (plan.sums.bits - 1)


def test_the_integer_functions_are_close_to_the_real_ones():
    t = np.random.default_rng(0).integers(0, 40 * 2**22, 20000)
    real = t / 2**22
    assert np.abs(exp2_q16(t, 22, 6) / 65535 - 2**-real).max() < 4e-5
    assert np.abs(exp2_q30(t, 22) / 2**30 - 2**-real).max() < 2**-28
    assert np.abs(tanh_q30(-t, 22) / 2**30 - np.tanh(-real * np.log(2) / 2)).max() < 2**-26
    value, down = power_q30(-t << 10, 40, 5)
    np.testing.assert_allclose(np.ldexp(value, -30 - down), (-t / 2**30) ** 5, rtol=1e-7, atol=2.0**-62)


def test_exact_product_is_the_integer_product():
    random = np.random.default_rng(0)
    left, right = random.integers(-(2**31), 2**31, (7, 500)), random.integers(-(2**31), 2**31, (500, 3))
    np.testing.assert_array_equal(exact_product(left, right), left @ right)
