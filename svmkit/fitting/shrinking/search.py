"""Choosing among small models: the best for a budget, for a number of vectors, or the smallest for a loss."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from svmkit.codegen.cost import cost
from svmkit.codegen.plan import Plan, make_plan
from svmkit.codegen.plan.agreement import checked_plan, measure
from svmkit.errors import SvmkitError
from svmkit.fitting.shrinking.capacity import Capacity, flash_of, largest_capacity, smallest_flash
from svmkit.fitting.shrinking.descent import IMITATION, LESSONS, Lesson, fit
from svmkit.fitting.shrinking.examples import Examples, Rows, count_outputs, gather, spare_vectors
from svmkit.fitting.shrinking.judge import Judge
from svmkit.fitting.shrinking.twin import train_twin
from svmkit.fitting.splits import Splitter
from svmkit.fitting.time_order import Order
from svmkit.model import Model
from svmkit.model.overlap import training_overlap
from svmkit.scoring import has_rare_class
from svmkit.text import counted
from svmkit.types import TRAINING_TABLE_SHARE, Array, Cpu, Precision, Progress, no_progress

_PRECISIONS: tuple[Precision, ...] = ("int16", "int8", "float")  # by preference, where each holds as many vectors
# Set by trial on the tables of benchmarks/shrinking.py.
_FEWEST_ROWS, _FEW_ROWS, _MOST_ROWS = 10, 1000, 100_000
_HELD_SHARE, _FEWEST_HELD, _MOST_HELD = 0.1, 20, 1000
_HELD_SHARE_OF_A_LOG = 0.25  # its rows are so alike that a tenth of them may be one event
_CHECK_ROWS, _CHECKED_ROWS = 32, 300  # kept in a small model; tried on each header
_FAIR_LEAD, _CLEAR_LEAD, _SURE_LEAD = 0.5, 1.0, 3.0  # standard errors; a small lead on few rows is mostly luck
_HALVINGS = 2


class Search:
    def __init__(
        self,
        model: Model,
        rows: Rows,
        groups: Array | None,
        cpu: Cpu,
        seed: int,
        progress: Progress,
        lesson: Lesson | None = None,
    ) -> None:
        self.model, self.rows, self.groups = model, rows, groups
        self.cpu, self.seed, self.progress, self.lesson = cpu, seed, progress, lesson
        self._fitted: dict[Capacity | None, Plan | None] = {}
        self._recipes: dict[int, tuple[Capacity | None, Lesson]] = {}  # by the identity of a model's vectors

    def for_flash(self, budget: int) -> Plan:
        if whole := self._as_it_is(budget):
            return self._clearly_better(whole, budget) or whole
        if plan := self._within(budget):
            return plan
        least = self.least_flash()
        if budget >= least:
            raise SvmkitError(f"no model in {budget:,} bytes could be exported faithfully: allow more with --flash")
        raise SvmkitError(
            f"no model of {self.model.n_features} features fits {budget:,} bytes on {self.cpu}: "
            f"the smallest budget that works is --flash {least}"
        )

    def for_vectors(self, most: int) -> Plan:
        model, n_scores = self.model, count_outputs(self.model)
        if model.n_vectors <= most and (plan := self._as_it_is(np.inf)):
            return plan
        if model.kernel.name == "linear" and n_scores <= most and self._linear_plans:
            return self._linear_plans[0]
        for precision in ("int8", "int16", "float"):
            if plan := self._best(Capacity(precision, min(most, model.n_vectors), n_scores)):
                return plan
        raise SvmkitError(f"no model of {most} vectors could be exported faithfully: allow more with --vectors")

    def for_loss(self, points: float) -> Plan:
        def passing(budget: int) -> Plan | None:
            plan = self._within(budget)
            return plan if plan and self.judge.loss(plan) <= points else None

        too_small = self.least_flash()
        for enough in self.ladder():
            if best := passing(enough):
                for _ in range(_HALVINGS):
                    middle = (too_small + enough) // 2
                    if plan := passing(middle):
                        best, enough = plan, middle
                    else:
                        too_small = middle
                return best
            too_small = enough
        for plan in sorted(self._full_plans(np.inf), key=lambda plan: cost(plan).most_flash):
            if self.judge.loss(plan) <= points:
                return plan
        raise SvmkitError(f"no header loses as little as {points:g}: allow more with --max-loss")

    def finished(self, plan: Plan) -> Plan:
        """The model to keep. Where the held-out rows were too many to lose, the same fit is made again on every row."""
        recipe = self._recipes.get(id(plan.model.vectors))
        if recipe is None or not (self._few_rows or self._imitates):
            return plan
        rows = self.rows.take(np.random.default_rng(self.seed).permutation(len(self.rows.X))[:_MOST_ROWS])
        again = self._fit(self._gather(self.model, rows), *recipe, plan.precision)
        return again if again and self.allows(again, plan) else plan

    def refitted(self, plan: Plan, teacher: Model, rows: Rows) -> Plan:
        """What `plan` would have been from another full model and other rows. It may not pass export's checks."""
        if (recipe := self._recipes.get(id(plan.model.vectors))) is not None:
            examples = gather(teacher, rows, teacher.vectors[:0], np.random.default_rng(self.seed), no_progress)
            teacher = replace(fit(teacher, examples, *recipe, self.seed, lambda _: None), check_rows=self._check_rows)
        return make_plan(replace(teacher, precision=plan.precision, cpu=self.cpu))

    def allows(self, plan: Plan, like: Plan) -> bool:
        """Export accepts it, and it is within the size that `like` was chosen for."""
        recipe = self._recipes.get(id(like.model.vectors))
        return self._exportable(plan.model, max(cost(like).most_flash, self._bound(recipe and recipe[0]))) is not None

    def _bound(self, capacity: Capacity | None) -> int:
        return 0 if capacity is None else flash_of(self.model, capacity, self.cpu)

    def curve(self) -> list[Plan]:
        return [plan for budget in self.ladder() if (plan := self._within(budget))]

    def ladder(self) -> Iterator[int]:
        """The least budget, then 2k, 4k and so on, for as long as more flash buys another model that is smaller."""
        budget, last = self.least_flash(), None
        full = min((cost(plan).most_flash for plan in self._full_plans(np.inf)), default=np.inf)
        while budget < full and (capacity := largest_capacity(self.model, budget, self.cpu, "int8")) != last:
            yield budget
            budget, last = 2 ** int(1.25 * budget).bit_length(), capacity if capacity.n_vectors else None

    def least_flash(self) -> int:
        least = min(smallest_flash(self.model, self.cpu, precision) for precision in _PRECISIONS)
        return min([least, *(cost(plan).most_flash for plan in (*self._linear_plans, *self._full_plans(least)))])

    def can_hold_out(self) -> bool:
        with suppress(SvmkitError):
            return bool(self._split)
        return False

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.twin or self.model, self._split[1], self.seed)

    @cached_property
    def _chooser(self) -> Judge:
        """The judge among small models."""
        if not self._imitates:
            return self.judge
        points = self._examples.some_raw_points
        return Judge(self.twin or self.model, Rows(points, None, np.ones(len(points))), self.seed)

    @cached_property
    def _imitates(self) -> bool:
        """One stretch of a drifting log, or a few rows of a rare class, cannot show that following the labels pays."""
        truth = self.rows.truth
        if truth is None or self._splitter.order == Order.DRIFTING:
            return truth is not None
        if self.model.task != "classify" or not has_rare_class(sizes := np.bincount(truth)):
            return False
        return bool(
            (np.bincount(np.asarray(self._split[1].truth), minlength=len(sizes))[sizes > 0] < _FEWEST_HELD).any()
        )

    @cached_property
    def twin(self) -> Model | None:
        if self.lesson:
            return None  # there are no lessons to choose among
        trained_on_rows = training_overlap(self.model, self.rows.X)[1] > TRAINING_TABLE_SHARE
        return train_twin(self.model, self._split[0], self.progress) if trained_on_rows else None

    def _as_it_is(self, budget: float) -> Plan | None:
        return next(self._full_plans(budget), None)

    def _clearly_better(self, whole: Plan, budget: int) -> Plan | None:
        """A model that fits only once rounded has to compete, or a smaller budget could give a better one."""
        rounded = whole.precision != (self.model.precision or "float")
        if not rounded or self.rows.truth is None or self._few_rows or self._imitates:
            return None
        plan = self._within(budget)
        rival = whole if self.twin is None else make_plan(self.twin, "float")
        return plan if plan and self.judge.loss(plan) < 0 and self.judge.lead(plan, rival) > _CLEAR_LEAD else None

    def _full_plans(self, budget: float) -> Iterator[Plan]:
        """The full model in each precision that fits and that export accepts, the most exact first."""
        model = self.model
        if model.kernel.name != "linear" and model.vectors.size > budget:
            return
        precisions: tuple[Precision, ...] = (model.precision or "float", "float", "int16", "int8")
        for precision in dict.fromkeys(precisions):
            if plan := self._exportable(replace(model, precision=precision, cpu=self.cpu), budget):
                yield plan

    def _exportable(self, model: Model, budget: float = np.inf) -> Plan | None:
        with suppress(SvmkitError):
            plan = checked_plan(model, model.precision)[0]
            rows = self.rows.X[:: len(self.rows.X) // _CHECKED_ROWS + 1]
            if cost(plan).most_flash <= budget and measure(model, rows, plan.scores(rows)).acceptable:
                return plan
        return None

    def _within(self, budget: int) -> Plan | None:
        linear = next((plan for plan in self._linear_plans if cost(plan).most_flash <= budget), None)
        if linear and self.model.kernel.name == "linear":
            return linear
        capacities = [largest_capacity(self.model, budget, self.cpu, precision) for precision in _PRECISIONS]
        # A precision that holds fewer vectors is tried only if export refuses the one before.
        for capacity in sorted(capacities, key=lambda capacity: -capacity.n_vectors):
            if capacity.n_vectors and (radial := self._best(capacity)) and cost(radial).most_flash <= budget:
                return linear if linear and self._linear_will_do(linear, radial) else radial
        return linear

    def _best(self, capacity: Capacity | None) -> Plan | None:
        """A model of this capacity, or a linear one, by whichever lesson does best on the held-out rows."""
        if capacity not in self._fitted:
            best = None
            lessons = [IMITATION] if self._imitates or self.rows.truth is None else LESSONS
            for lesson in [self.lesson] if self.lesson else lessons:
                plan = self._fit(self._examples, capacity, lesson)
                if plan and (best is None or self._beats(plan, best)):
                    best, self._recipes[id(plan.model.vectors)] = plan, (capacity, lesson)
            self._fitted[capacity] = best
        return self._fitted[capacity]

    def _fit(
        self, examples: Examples, capacity: Capacity | None, lesson: Lesson, precision: Precision | None = None
    ) -> Plan | None:
        what = "a linear model" if capacity is None else counted(capacity.n_vectors, "vector")
        report = partial(self.progress, f"Fitting {what} to {lesson.source}")
        small = fit(self.model, examples, capacity, lesson, self.seed, report)
        precision = precision or small.precision
        return self._exportable(replace(small, precision=precision, cpu=self.cpu, check_rows=self._check_rows))

    def _beats(self, challenger: Plan, holder: Plan) -> bool:
        if self._few_rows and self.judge.loss(challenger) >= self.judge.loss(holder):
            return False
        return self.judge.lead(challenger, holder) > _FAIR_LEAD

    @property
    def _few_rows(self) -> bool:
        """Then the held-out rows prove little, and a fit without them is noticeably worse."""
        return len(self.rows.X) < _FEW_ROWS

    @cached_property
    def _linear_plans(self) -> list[Plan]:
        """The best linear model in each precision. There is none for novelty: a plane cannot enclose the rows."""
        best = None if self.model.task == "novelty" else self._best(None)
        forms = [] if best is None else [replace(best.model, precision=precision) for precision in _PRECISIONS]
        return [plan for plan in map(self._exportable, forms) if plan]

    def _linear_will_do(self, linear: Plan, radial: Plan) -> bool:
        """It is smaller and faster, so a draw is enough, if that holds on the far more numerous fitted rows too."""
        lead = self._chooser.lead(linear, radial)
        if self._imitates or not -_CLEAR_LEAD < lead < _SURE_LEAD:
            return lead > 0
        return Judge(self.model, self._split[0], self.seed).lead(linear, radial) > -_CLEAR_LEAD

    @cached_property
    def _check_rows(self) -> Array:
        if self.model.check_rows is not None:
            return self.model.check_rows
        return np.random.default_rng(self.seed).permutation(self._split[0].X)[:_CHECK_ROWS]

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter.of(self.model.task, self.rows.X, self.rows.truth, self.groups, self.seed)

    @cached_property
    def _split(self) -> tuple[Rows, Rows]:
        """The rows to fit to, and those held out to choose and to report by."""
        rows, n_rows = self.rows, len(self.rows.X)
        if n_rows < _FEWEST_ROWS:
            raise SvmkitError(f"shrinking needs at least {_FEWEST_ROWS} rows, not {n_rows}: give it the training data")
        share = min(np.clip(_HELD_SHARE * n_rows, _FEWEST_HELD, _MOST_HELD) / n_rows, 0.25)
        if self._splitter.order == Order.DRIFTING:
            share = _HELD_SHARE_OF_A_LOG
        for fraction in float(share), _HELD_SHARE, _HELD_SHARE_OF_A_LOG:  # a small share may be less than one group
            with suppress(SvmkitError):
                fitted, held = self._splitter.holdout(fraction)
                return rows.take(np.random.default_rng(self.seed).permutation(fitted)[:_MOST_ROWS]), rows.take(held)
        raise SvmkitError("there are too few distinct rows or groups to hold some out: give more data")

    @cached_property
    def _examples(self) -> Examples:
        return self._gather(self.twin or self.model, self._split[0])

    def _gather(self, teacher: Model, rows: Rows) -> Examples:
        spare = spare_vectors(self.model, self.rows.X)  # of all the rows, so that no held-out one comes back this way
        return gather(teacher, rows, spare, np.random.default_rng(self.seed), self.progress)
