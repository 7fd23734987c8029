"""The figures of `evaluate` in words and tables, which the terminal and the HTML page share."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from svmkit.text import counted, duration, number, percent
from svmkit.types import TRAINING_TABLE_SHARE

_MAX_MATRIX_CLASSES = 30
_MAX_LISTED_CONFUSIONS = 15

_PERCENTAGES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "false_alarm_rate": "false alarms",
    "detection_rate": "anomalies caught",
    "rejected_rate": "known rows rejected",
    "accuracy_when_answered": "accuracy on the other known rows",
    "unknown_caught_rate": "unknown rows caught",
}
_AMOUNTS = {"rmse": "RMSE", "mae": "MAE"}
_DECIMALS = {"auc": "AUC", "log_loss": "log loss", "r2": "R2"}


class TextTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def _decimals(value: float) -> str:
    return f"{value:.4f}" if abs(value) < 10 else number(value)


def source_name(sources: Sequence[str]) -> str:
    """Files by name alone, since a plot or a page gets passed around."""
    first = "standard input" if sources[0] == "-" else PurePath(sources[0]).name or sources[0]
    return first if len(sources) == 1 else f"{first} and {len(sources) - 1} more"


def heading(result: dict[str, Any], source: str, *, training: bool = False) -> str:
    """Which rows the figures came from. `source` is a phrase such as "test.csv" or "the held-out part"."""
    if result["task"] == "events":
        how = ", with its clips spliced into a stream" * result["spliced"]
        how += " (training recordings: not a test)" * training
        return f"On {duration(result['n_samples'], result['rate'])} of {source}{how}"
    overlap = overlap_warning(result["n_known_training_rows"], result["share_of_model_rows_found"])
    source += f", after learning {result['n_learnt']:,} more" if result.get("n_learnt") else ""
    return f"On {counted(result['n_rows'], 'row')} of {source}{' (training rows: not a test)' if training else overlap}"


def overlap_warning(n_known: int, share_found: float) -> str:
    """Words for what `training_overlap` found, to follow the name of the rows."""
    if share_found >= TRAINING_TABLE_SHARE:
        return " (includes the training rows: not a test)"
    return f" (at least {n_known:,} seen in training: not a clean test)" if n_known else ""


def headline(result: dict[str, Any]) -> list[tuple[str, str]]:
    """The main figures, each with its name."""
    if result["task"] == "events":
        return _event_headline(result)
    if result["task"] == "novelty":
        result = {**result, "accuracy": None, "balanced_accuracy": None}
        if not result["labelled"]:
            return [("flagged as anomalies", percent(result["flagged_rate"]))]
    percentages = {"balanced_accuracy": "", **_PERCENTAGES} if result.get("has_rare_class") else _PERCENTAGES
    styles = (percentages, percent), (_AMOUNTS, number), (_DECIMALS, _decimals)
    return [
        (name, show(result[key]))
        for names, show in styles
        for key, name in names.items()
        if result.get(key) is not None
    ]


def alarm_lines(result: dict[str, Any]) -> list[str]:
    if "alarm" not in result:
        return []
    lines = []
    if (share := result["alarm_rate_normal"]) is not None:
        count = false_count(result["false_alarms"], result["false_alarms_per_hour"])
        lines.append(f"on for {percent(share)} of normal rows; false alarms {count}")
    if result["faults"]:
        line = f"on for {percent(result['alarm_rate_anomalous'])} of anomalous rows"
        line += f"; faults caught {result['faults_caught']:,} of {result['faults']:,}"
        if (rows := result["delay_rows"]) is not None:
            seconds = result["delay_seconds"]
            line += f", as a rule after {duration(seconds, 1) if seconds else counted(round(rows), 'row')}"
        lines.append(line)
    return [f"alarm {result['alarm']}: {line}" for line in lines]


def caught_share(caught: int, events: int) -> str:
    return f"{caught:,} of {events:,}" + (f" ({caught / events:.1%})" if events else "")


def false_count(count: int, per_hour: float | None) -> str:
    return f"{count:,}" + (
        "" if per_hour is None else f" ({per_hour:.3g} an hour)" if per_hour < 1000 else f" ({per_hour:,.0f} an hour)"
    )


def held_out_line(held: dict[str, Any]) -> str:
    return (
        f"Cross-validation on {duration(held['n_samples'], held['rate'])} of held-out streams: caught "
        f"{caught_share(held['caught'], held['events'])}, false events "
        f"{false_count(held['false_events'], held['false_per_hour'])}. They chose the threshold, so it is a little "
        "optimistic."
    )


def _event_headline(result: dict[str, Any]) -> list[tuple[str, str]]:
    figures = [
        ("caught", caught_share(result["caught"], result["events"])),
        ("false events", false_count(result["false_events"], result["false_per_hour"])),
    ]
    if "rejected" in result:
        figures.append(("called unknown", caught_share(result["rejected"], result["events"])))
        figures.append(("unknown at other times", f"{result['other_unknown']:,}"))
    delay = result["delay_samples"]
    return figures if delay is None else [*figures, ("usual delay after the middle", duration(delay, result["rate"]))]


def tables(result: dict[str, Any]) -> list[TextTable]:
    if result["task"] == "events":
        keys = "events", "caught", "missed", "mislabelled"
        rows = [
            [c["label"], *(f"{c[key]:,}" for key in keys), false_count(c["false_events"], c["false_per_hour"])]
            for c in result["classes"]
        ]
        return [TextTable(["class", *keys, "false"], rows)]
    return [class_table(result), confusion_table(result)] if "classes" in result else []


def class_table(result: dict[str, Any]) -> TextTable:
    rows = [
        [c["label"], f"{c['n_rows']:,}", percent(c["precision"]), percent(c["recall"]), percent(c["f1"])]
        for c in result["classes"]
    ]
    return TextTable(["class", "rows", "precision", "recall", "F1"], rows)


def confusion_table(result: dict[str, Any]) -> TextTable:
    """The whole matrix, or its largest mistakes where it would be too wide to read."""
    names, matrix = [c["label"] for c in result["classes"]], result["confusion"]
    if len(names) > _MAX_MATRIX_CLASSES:
        cells = [(n, i, j) for i, row in enumerate(matrix) for j, n in enumerate(row) if n and i != j]
        worst = sorted(cells, key=lambda cell: -cell[0])[:_MAX_LISTED_CONFUSIONS]
        return TextTable(
            ["most confused: true", "predicted", "rows"], [[names[i], names[j], f"{n}"] for n, i, j in worst]
        )
    columns = names
    if sum(len(name) + 2 for name in names) > 70 and max(map(len, names)) > 3:
        columns = [f"({i})" for i in range(len(names))]
        names = [f"{column} {name}" for column, name in zip(columns, names, strict=True)]
    rows = [[name, *(str(n or ".") for n in row)] for name, row in zip(names, matrix, strict=True)]
    return TextTable(["true \\ predicted", *columns], rows)


def cautions(result: dict[str, Any]) -> list[str]:
    """What a reader must know before trusting the figures."""
    lines = []
    if result.get("n_unseen"):
        labels = ", ".join(result["unseen_labels"])
        if result["task"] == "novelty":
            lines.append(f"The labels ({labels}) were not used: say which one is normal with --normal.")
        else:
            lines.append(
                f"Counted as wrong: {counted(result['n_unseen'], 'row')} with labels not in training ({labels})."
            )
    elif result["task"] == "novelty" and not result["labelled"]:
        lines.append("The rows have no labels. If all are normal, the share flagged is the false-alarm rate.")
    elif result.get("unseen_labels"):
        lines.append(f"Counted as right if unknown: the labels not in training ({', '.join(result['unseen_labels'])}).")
    if result.get("n_learnt") == 0:
        lines.append(
            "These figures are against training's normal. To learn this installation's first, give eval --learn 30."
        )
    if result["task"] == "classify":
        given = [c["label"] for c in result["classes"] if c["precision"] is not None]
        if len(given) == 1 and sum(c["n_rows"] > 0 for c in result["classes"]) > 1:
            lines.append(
                f"Every row was given the class {given[0]}: check the units, or train again without -C and --gamma, "
                "with --class-weight balanced if a class is rare."
            )
    if result.get("n_wild_targets"):
        lines.append(
            f"The figures are swamped by {counted(result['n_wild_targets'], 'wild target')}. "
            f"Without those rows the RMSE is {number(result['rmse_without_wild'])}."
        )
    if result.get("n_windows_left_out"):
        lines.append(
            f"Left out {counted(result['n_windows_left_out'], 'window')} that no one label covers, though a stream has "
            "them too. To detect events in a stream, train with --events."
        )
    if result["n_out_of_range"]:
        lines.append(out_of_range(result["n_out_of_range"], result["n_rows"]))
    return lines


def out_of_range(n_rows: int, total: int) -> str:
    share = f"{n_rows:,} of {counted(total, 'row')}"
    return f"Far outside the training range, or not finite: {share}. Check units and sensors."
