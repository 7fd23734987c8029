"""Choosing among small models: the best for a budget, for a number of vectors, or the smallest for a loss."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from svmkit.budget import Budget
from svmkit.codegen.cost import cost
from svmkit.codegen.plan import Plan, make_plan
from svmkit.codegen.plan.agreement import checked_plan, measure
from svmkit.codegen.plan.outline import Shape
from svmkit.errors import SvmkitError
from svmkit.fitting.rejection import rise_for, rows_wanted, with_rise
from svmkit.fitting.shrinking.capacity import PRECISIONS, Capacity
from svmkit.fitting.shrinking.descent import BOTH, IMITATION, Lesson, fit, lessons_for
from svmkit.fitting.shrinking.examples import Examples, Rows, count_outputs, gather, spare_vectors
from svmkit.fitting.shrinking.judge import Judge
from svmkit.fitting.shrinking.twin import train_twin
from svmkit.fitting.splits import Splitter
from svmkit.fitting.time_order import Order
from svmkit.fitting.validation import N_FOLDS
from svmkit.model import Model
from svmkit.model.overlap import training_overlap
from svmkit.scoring import has_rare_class
from svmkit.text import counted
from svmkit.types import TRAINING_TABLE_SHARE, Array, Precision, Progress, no_progress

# Set by trial on the tables of benchmarks/shrinking.py.
_FEWEST_ROWS, _FEW_ROWS, _MOST_ROWS = 10, 1000, 100_000
_HELD_SHARE, _FEWEST_HELD, _MOST_HELD = 0.1, 20, 1000
_HELD_SHARE_OF_A_LOG = 0.25  # its rows are so alike that a tenth of them may be one event
_CHECK_ROWS, _CHECKED_ROWS = 32, 300  # kept in a small model; tried on each header
_FAIR_LEAD, _CLEAR_LEAD, _SURE_LEAD = 0.5, 1.0, 3.0  # standard errors; a small lead on few rows is mostly luck
_WORTH_REPLACING = 1.0  # points, for a model that fits just as it is
_STARVED = 8  # with this many times the vectors, a projection needs no trial
_MOST_VALUE_ERROR = 0.05  # of the predictions' deviation
_ENOUGH_HELD = 0.8  # of the rows that a threshold of rejection wants
_HALVINGS = 2
_HOPELESS_FLASH = 2**24  # if no vector fits this, another limit is the cause


class Search:
    def __init__(
        self,
        model: Model,
        rows: Rows,
        groups: Array | None,
        budget: Budget,
        seed: int,
        progress: Progress,
        lesson: Lesson | None = None,
    ) -> None:
        self.model, self.rows, self.groups, self.capacity = model, rows, groups, Capacity.of(model)
        self.budget, self.seed, self.progress, self.lesson = budget, seed, progress, lesson
        self._unlimited = Budget(budget.cpu, budget.mhz)
        self._fitted: dict[tuple[Shape, Lesson], Plan | None] = {}
        self._recipes: dict[int, tuple[Shape, Lesson]] = {}  # by the identity of a model's vectors

    def for_budget(self, budget: Budget) -> Plan:
        if whole := self._as_it_is(budget):
            return self._clearly_better(whole, budget) or whole
        if plan := self._within(budget):
            return plan
        self.capacity.check(budget, map(cost, self._linear_plans))
        raise SvmkitError(f"no model in {budget} could be exported faithfully: allow more")

    def for_vectors(self, most: int) -> Plan:
        model, n_scores = self.model, count_outputs(self.model)
        if model.n_vectors <= most and (plan := self._as_it_is(self._unlimited)):
            return plan
        if model.kernel.name == "linear" and n_scores <= most and self._linear_plans:
            return self._linear_plans[0]
        for precision in ("int8", "int16", "float"):
            if plan := self._best(Shape(precision, min(most, model.n_vectors), n_scores)):
                return plan
        raise SvmkitError(f"no model of {most} vectors could be exported faithfully: allow more with --vectors")

    def for_loss(self, points: float) -> Plan:
        def passing(budget: Budget) -> Plan | None:
            plan = self._within(budget)
            return plan if plan and self.judge.loss(plan) <= points else None

        too_small: float = self._least_flash()
        for enough in self.ladder():
            if best := passing(enough):
                for _ in range(_HALVINGS):
                    middle = enough.with_flash((too_small + enough.flash) // 2)
                    if plan := passing(middle):
                        best, enough = plan, middle
                    else:
                        too_small = middle.flash
                return best
            too_small = enough.flash
        for plan in sorted(self._full_plans(self._unlimited), key=lambda plan: cost(plan).most_flash):
            if self.judge.loss(plan) <= points:
                return plan
        raise SvmkitError(f"no header loses as little as {points:g}: allow more with --max-loss")

    def finished(self, plan: Plan) -> Plan:
        """The model to keep. Where the held-out rows were too many to lose, the same fit is made again on every row."""
        recipe, rate = self._recipes.get(id(plan.model.vectors)), self.model.reject
        if recipe is None:
            return plan
        folded = rate is not None and len(self._split[1].X) < _ENOUGH_HELD * rows_wanted(rate)
        if not (self._few_rows or self._imitates or folded):
            return plan
        rows = self.rows.take(np.random.default_rng(self.seed).permutation(len(self.rows.X))[:_MOST_ROWS])
        rise = None if rate is None else self._rise_by_folds(recipe, rows_wanted(rate))
        again = self._fit(self._gather(self.model, rows), *recipe, plan.precision, rise)
        return again if again and self.allows(again, plan) else plan

    def _rise_by_folds(self, recipe: tuple[Shape, Lesson], n_wanted: int) -> float:
        """The threshold of a model that rejects, from more rows than one hold-out has."""
        folds, scores, held = self._splitter.folds(N_FOLDS), [], list[int]()
        for fold in np.unique(folds):
            rest = self.rows.take(np.flatnonzero(folds != fold))
            if len(held) < n_wanted and len(rest.X) > 1:
                report = partial(self.progress, "Setting the threshold")
                small = fit(self.model, self._gather(self.model, rest), *recipe, self.seed, report)
                scores.append(small.scores(self.rows.X[folds == fold]))
                held += np.flatnonzero(folds == fold).tolist()
        rows = self.rows.take(np.array(held))
        return rise_for(self.model, np.vstack(scores), rows.truth, rows.weights)

    def refitted(self, plan: Plan, teacher: Model, rows: Rows) -> Plan:
        """What `plan` would have been from another full model and other rows. It may not pass export's checks."""
        if (recipe := self._recipes.get(id(plan.model.vectors))) is not None:
            examples = gather(
                teacher,
                rows,
                np.empty((0, self.capacity.outline.dimensions)),
                np.random.default_rng(self.seed),
                no_progress,
            )
            teacher = replace(fit(teacher, examples, *recipe, self.seed, lambda _: None), check_rows=self._check_rows)
        return make_plan(replace(teacher, precision=plan.precision, cpu=self.budget.cpu))

    def allows(self, plan: Plan, like: Plan) -> bool:
        """Export accepts it, and it is within the costs that `like` was chosen for."""
        recipe, own = self._recipes.get(id(like.model.vectors)), cost(like)
        other = self.capacity.cost(recipe[0], self.budget) if recipe and recipe[0].n_vectors else own
        flash, ram, cycles = (max(getattr(own, name), getattr(other, name)) for name in ("most_flash", "ram", "cycles"))
        return self._exportable(plan.model, replace(self.budget, flash=flash, ram=ram, cycles=cycles)) is not None

    def curve(self) -> list[Plan]:
        return [plan for budget in self.ladder() if (plan := self._within(budget))]

    def ladder(self) -> Iterator[Budget]:
        """The least flash, then 2k, 4k and so on, for as long as more buys another model that is smaller."""
        budget, last = self.budget.with_flash(self._least_flash()), None
        full = min((cost(plan).most_flash for plan in self._full_plans(self._unlimited)), default=np.inf)
        while budget.flash < full and (shape := self.capacity.largest(budget, "int8")) != last:
            yield budget
            last = shape if shape.n_vectors or budget.flash > _HOPELESS_FLASH else None
            budget = budget.with_flash(2 ** int(1.25 * budget.flash).bit_length())

    def _least_flash(self) -> int:
        least = min(own.most_flash for own in self.capacity.least_costs(self.budget))
        others = *self._linear_plans, *self._full_plans(self._unlimited.with_flash(least))
        return min([least, *(cost(plan).most_flash for plan in others)])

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

    def _as_it_is(self, budget: Budget) -> Plan | None:
        return next(self._full_plans(budget), None)

    def _clearly_better(self, whole: Plan, budget: Budget) -> Plan | None:
        """A model that fits has to compete, or a smaller budget could give a better one."""
        rounded = whole.precision != (self.model.precision or "float")
        if self.rows.truth is None or self._few_rows or self._imitates or not (rounded or self.twin):
            return None
        plan = self._within(budget)
        rival = whole if self.twin is None else make_plan(self.twin, "float")
        gain, lead = (0, _CLEAR_LEAD) if rounded else (_WORTH_REPLACING, _SURE_LEAD)
        return plan if plan and -self.judge.loss(plan) > gain and self.judge.lead(plan, rival) > lead else None

    def _full_plans(self, budget: Budget) -> Iterator[Plan]:
        """The full model in each precision that fits and that export accepts, the most exact first."""
        model = self.model
        if model.kernel.name != "linear" and model.vectors.size > min(budget.flash, budget.cycles):
            return
        precisions: tuple[Precision, ...] = (model.precision or "float", "float", "int16", "int8")
        for precision in dict.fromkeys(precisions):
            if plan := self._exportable(replace(model, precision=precision, cpu=budget.cpu), budget):
                yield plan

    def _exportable(self, model: Model, budget: Budget | None = None) -> Plan | None:
        with suppress(SvmkitError):
            plan = checked_plan(model, model.precision)[0]
            rows = self.rows.X[:: len(self.rows.X) // _CHECKED_ROWS + 1]
            if (not budget or budget.allows(cost(plan))) and measure(model, rows, plan.scores(rows)).acceptable:
                return plan
        return None

    def _within(self, budget: Budget) -> Plan | None:
        linear = next((plan for plan in self._linear_plans if budget.allows(cost(plan))), None)
        if linear and self.model.kernel.name == "linear":
            return linear
        # A precision that holds fewer vectors is tried only if export refuses the one before.
        shapes = [self.capacity.largest(budget, precision) for precision in PRECISIONS]
        shapes.sort(key=lambda shape: -shape.n_vectors)
        if projected := self.capacity.projected(budget):
            shapes.insert(int(not self._projecting_pays(projected, shapes[0])), projected)
        for shape in shapes:
            if shape.n_vectors and (radial := self._best(shape)) and budget.allows(cost(radial)):
                return linear if linear and self._linear_will_do(linear, radial) else radial
        return linear

    def _projecting_pays(self, projected: Shape, plain: Shape) -> bool:
        if projected.n_vectors > _STARVED * plain.n_vectors:
            return True
        first, second = (self._taught(shape, self._lessons(shape)[:2][-1]) for shape in (projected, plain))
        return bool(first and (second is None or self._chooser.lead(first, second) > _FAIR_LEAD))

    def _lessons(self, shape: Shape) -> list[Lesson]:
        if self.lesson or self._imitates or self.rows.truth is None:
            return [self.lesson or IMITATION]
        if self.model.reject is not None:
            return [BOTH]  # one with fewer strangers would win on known rows, and reject less
        return lessons_for(shape, self._examples, one_unit=self.model.features.in_one_unit)

    def _best(self, shape: Shape) -> Plan | None:
        """A model of this shape, by whichever lesson does best on the held-out rows."""
        best = None
        for lesson in self._lessons(shape):
            if (plan := self._taught(shape, lesson)) and (best is None or self._beats(plan, best)):
                best = plan
        return best

    def _taught(self, shape: Shape, lesson: Lesson) -> Plan | None:
        if (shape, lesson) not in self._fitted:
            self._fitted[shape, lesson] = plan = self._fit(self._examples, shape, lesson)
            if plan:
                self._recipes[id(plan.model.vectors)] = shape, lesson
        return self._fitted[shape, lesson]

    def _fit(
        self,
        examples: Examples,
        shape: Shape,
        lesson: Lesson,
        precision: Precision | None = None,
        rise: float | None = None,
    ) -> Plan | None:
        what = counted(shape.n_vectors, "vector") if shape.n_vectors else "a linear model"
        report = partial(self.progress, f"Fitting {what} to {lesson.source}")
        small = fit(self.model, examples, shape, lesson, self.seed, report)
        if small.reject is not None and small.detector is None:
            held = self._split[1]
            small = with_rise(
                small, rise_for(small, small.scores(held.X), held.truth, held.weights) if rise is None else rise
            )
        precision = precision or small.precision
        plan = self._exportable(replace(small, precision=precision, cpu=self.budget.cpu, check_rows=self._check_rows))
        if plan and plan.precision == "int8" and small.task == "regress":
            # Every value is used as it is, and a finer precision can still be tried, so ask more than export does.
            rows = np.vstack([self.rows.X[:_CHECKED_ROWS], examples.some_raw_points[:_CHECKED_ROWS]])
            if measure(small, rows, plan.scores(rows)).worst_error > _MOST_VALUE_ERROR * small.plain_scores(rows).std():
                return None
        return plan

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
        """The best linear model in each precision. A plane cannot enclose rows, as novelty and rejecting must."""
        encloses = self.model.task == "novelty" or (
            self.model.reject is not None and self.model.kernel.name != "linear"
        )
        best = None if encloses else self._best(Shape("float"))
        forms = [] if best is None else [replace(best.model, precision=precision) for precision in PRECISIONS]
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
