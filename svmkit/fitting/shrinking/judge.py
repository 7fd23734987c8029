"""Measuring headers on rows that they were not fitted to."""

import numpy as np

from svmkit.codegen.cost import cost
from svmkit.codegen.plan import Plan
from svmkit.fitting.shrinking.capacity import plain_transform
from svmkit.fitting.shrinking.examples import SHARPNESS, Rows, as_targets, count_outputs, scatter
from svmkit.fitting.shrinking.outcome import ClassLoss, Figures, Metric
from svmkit.model import Model
from svmkit.scoring import accuracy, class_totals, has_rare_class, rmse
from svmkit.types import Array


class Judge:
    """Without labels, the full model's answers count as the right ones. If a class is rare, all weigh the same."""

    def __init__(self, model: Model, rows: Rows, seed: int) -> None:
        if model.task == "novelty":
            # On normal rows alone, a model that never raises an alarm would look perfect.
            around = scatter(model, plain_transform(model).apply(rows.X), len(rows.X), np.random.default_rng([seed, 1]))
            rows = Rows(np.vstack([rows.X, around]), None, np.tile(rows.weights, 2))
        self.model, self.rows = model, rows
        answers = model.predict(rows.X) if model.task == "regress" else model.class_indices(rows.X)
        self.truth = answers if rows.truth is None else rows.truth
        self.full_answers, self.weights, self.balanced = answers, rows.weights, False
        if model.task == "classify":
            totals = np.bincount(self.truth, rows.weights)
            self.balanced = has_rare_class(totals) or has_rare_class(np.bincount(self.truth))
            self.weights = rows.weights / totals[self.truth] if self.balanced else rows.weights
        self.full_score = self.score(answers)

    @property
    def metric(self) -> Metric:
        if self.model.task == "regress":
            return "rms_difference" if self.rows.truth is None else "rmse"
        return "agreement" if self.rows.truth is None else "balanced_accuracy" if self.balanced else "accuracy"

    def score(self, answers: Array) -> float:
        return (rmse if self.model.task == "regress" else accuracy)(self.truth, answers, self.weights)

    def figures(self, plan: Plan) -> Figures:
        model, score = plan.model, self.score(plan.predict(self.rows.X))
        return Figures.of(model, plan.precision, cost(plan), score)

    def worst_class(self, plan: Plan) -> ClassLoss | None:
        """The class whose recall falls most, if any does."""
        if self.model.task != "classify":
            return None
        before, rows, _ = class_totals(self.truth, self.full_answers, None, self.model.n_classes)
        after = class_totals(self.truth, plan.predict(self.rows.X), None, self.model.n_classes)[0]
        worst = int(((before - after) / np.maximum(rows, 1)).argmax())
        recalls = (float(right[worst] / max(rows[worst], 1)) for right in (before, after))
        return (
            ClassLoss(self.model.class_names[worst], int(rows[worst]), *recalls)
            if after[worst] < before[worst]
            else None
        )

    def loss(self, plan: Plan) -> float:
        """Against the full model: points of accuracy, or percent of the RMSE."""
        score = self.score(plan.predict(self.rows.X))
        if self.model.task == "regress":
            return 100 * (score - self.full_score) / (self.full_score or np.finfo(float).eps)
        return round(100 * (self.full_score - score), 9)

    def lead(self, challenger: Plan, holder: Plan) -> float:
        """By how many standard errors the challenger is better, row for row."""
        gains = (self._losses(holder) - self._losses(challenger)) * self.weights
        return float(gains.mean() * len(gains) ** 0.5 / (gains.std() or 1.0))

    def _losses(self, plan: Plan) -> Array:
        """Squared errors. Those of probabilities tell two models apart on far fewer rows than mistakes do."""
        scores = plan.scores(self.rows.X).astype(float)
        if self.model.task == "regress":
            return np.asarray((scores[:, 0] - self.truth) ** 2)
        probabilities = as_targets(plan.model, scores * SHARPNESS)
        return np.asarray(
            np.square(probabilities - (self.truth[:, None] == np.arange(count_outputs(self.model)))).sum(axis=1)
        )
