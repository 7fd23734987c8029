"""The known answers that a header's `_self_test` compares with."""

from collections.abc import Iterator

import numpy as np

from svmkit.codegen.plan import Plan
from svmkit.codegen.plan.inputs import reading_types
from svmkit.codegen.plan.probes import margins, probe_rows
from svmkit.codegen.plan.tables import CTable, table
from svmkit.codegen.reference.floating import FloatPlan

_ROWS = 3
_WIDE = 64  # features, beyond which a row takes so much flash that one must do, and in a small type if it can


def known_answers(plan: Plan) -> Iterator[CTable]:
    """Rows that are clear of any boundary, and of different classes where that can be."""
    model = plan.model
    rows, wide = table("", "", probe_rows(model)).values, model.n_features > _WIDE
    if wide and not isinstance(plan, FloatPlan) and (types := reading_types(model)):
        rows = np.rint(np.clip(rows, model.features.low, model.features.high)).astype(types[0])
    scores = plan.scores(rows)
    answers = model.decide(scores)
    order = np.argsort(-np.abs(margins(model, scores, answers)), kind="stable")[len(rows) // 8 : len(rows) // 2]
    firsts = np.sort(np.unique(answers[order], return_index=True)[1])
    chosen = order[list(dict.fromkeys([*firsts, *range(_ROWS)]))[: 1 if wide else _ROWS]]
    rows, scores = rows[chosen], scores[chosen]
    yield CTable("test_reading", "The self-test's rows.", rows)
    if isinstance(plan, FloatPlan):
        # The compiler may order and fuse float operations as it likes, so exact scores cannot be asked for.
        exact = model.plain_scores(rows)
        slack = 1e-3 * np.abs(exact).max(axis=1) + 64 * plan.rounding_error(rows)
        yield table("test_slack", "How far rounding may move each row's scores.", slack)
        scores = exact
    yield table("test_score", "Their scores.", scores)
    if model.rule != "value":
        yield table("test_class", "Their classes.", plan.predict(rows))
