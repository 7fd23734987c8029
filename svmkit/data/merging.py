"""Several files as one table: most go one below another, but those that describe the same moments go side by side."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np

from svmkit.data import limits
from svmkit.data.infer.clock import Clock
from svmkit.data.infer.columns import epoch_unit, is_timestamp, kind_of
from svmkit.data.options import ReadOptions
from svmkit.data.parse import names
from svmkit.data.parse.formats import read_files
from svmkit.data.parse.sources import Source
from svmkit.data.parse.sparse import widened
from svmkit.data.parse.table import Part, Table, Words, join
from svmkit.errors import SvmkitError
from svmkit.types import Array

_Piece = tuple[Table, Array, Sequence[int]]  # some rows and columns of a table

_SENSOR = re.compile(
    r"(?<![a-z])(?:(?:linear|total|watch)[ _]?)?"
    r"(?:acc(?:el(?:erometer|eration)?)?|gyr(?:o(?:scope)?)?|mag(?:netometer)?|gravity|orientation|baro(?:meter)?)"
    r"(?:uncalibrated)?(?![a-z])",
    re.IGNORECASE,
)
_LABEL_FILE = re.compile(r"(?<![a-z])(?:y|labels?|targets?)(?![a-z])", re.IGNORECASE)


def read_table(
    files: Iterable[tuple[Source, bytes]], options: ReadOptions, markers: Sequence[str], indices: Sequence[int] = ()
) -> Table:
    """Sparse files are padded with zeros to cover `indices`."""
    tables, rows = [], 0
    for table in read_files(files, options.sheet, markers):
        tables.append(table)
        rows += table.n_rows
        limits.check_size("the data", rows, table.width - 1)
    if not tables:
        raise SvmkitError("no data was given: name a file")
    if any(table.first_index is not None for table in tables):
        return join(widened(tables, indices))
    if len(tables) == 2 and (labelled := _with_label_file(*sorted(tables, key=lambda table: table.used_width))):
        return labelled
    if len(tables) > 1 and options.label != "file" and (takes := _sensor_files(tables) or _simultaneous(tables)):
        tables = [_joined_by_time(path, sensors) for path, sensors in takes.items()]
    return join(tables)


def _path(table: Table) -> PurePath:
    return table.parts[0].source.path


def _with_label_file(labels: Table, table: Table) -> Table | None:
    """As `y_train.txt` goes with `X_train.txt`."""
    if not (labels.used_width == 1 < table.used_width and _LABEL_FILE.search(_path(labels).stem)):
        return None
    if labels.n_rows != table.n_rows:
        raise SvmkitError(
            f"{labels.name} has {labels.n_rows:,} labels for the {table.n_rows:,} rows of {table.name}: give one each"
        )
    rows = np.arange(table.n_rows)
    header = table.header and (*table.header[: table.used_width], "label")
    return _side_by_side([(table, rows, range(table.used_width)), (labels, rows, [0])], header, table.parts[0].source)


def _sensor_files(tables: list[Table]) -> dict[PurePath, dict[str, Table]]:
    """Each recording's files by their sensor, if every recording has a file for each of several."""
    takes: dict[PurePath, dict[str, Table]] = defaultdict(dict)
    for table in tables:
        path = _path(table)
        if not (sensor := _SENSOR.search(path.stem)):
            return {}
        rest = (path.stem[: sensor.start()].rstrip("-_. ") + path.stem[sensor.end() :]).strip("-_. ")
        takes[path.parent / f"{rest or path.parent.name}.csv"][sensor[0]] = table
    if sum(map(len, takes.values())) < len(tables) or len(takes) == len(tables):
        return {}
    return {path: dict(sorted(sensors.items())) for path, sensors in takes.items()}


def _simultaneous(tables: list[Table]) -> dict[PurePath, dict[str, Table]]:
    """The same, for other names: every folder has the same files, and by their clocks they were recorded at once."""
    takes: dict[PurePath, dict[str, Table]] = defaultdict(dict)
    for table in tables:
        takes[_path(table).parent / f"{_path(table).parent.name}.csv"][_path(table).stem] = table
    stems, *others = {tuple(sensors) for sensors in takes.values()}
    if others or not 1 < len(takes) < len(tables) or re.search(r"\d", "".join(stems)):
        return {}
    for sensors in takes.values():
        times = [clock.times for table in sensors.values() if (clock := Clock.find(table, ()))]
        starts, ends = [own[0] for own in times], [own[-1] for own in times]
        if len(times) < len(sensors) or not epoch_unit(starts[0]) or not max(starts) < min(ends):
            return {}
    return takes


def _joined_by_time(path: PurePath, sensors: dict[str, Table]) -> Table:
    """A row for each sample of the fastest sensor, with the latest reading of each other one, as a board would have."""
    tables = list(sensors.values())
    lead = max(tables, key=lambda table: table.n_rows)
    times = [clock.times for table in tables if (clock := Clock.find(table, ()))]
    if not times and all(table.n_rows == lead.n_rows for table in tables):
        times = [np.arange(lead.n_rows)] * len(tables)
    problem = f"{' and '.join(table.name for table in tables[:2])} seem to be sensors of one recording, but"
    remedy = "merge them into one file, or give --label file if they are classes"
    if len(times) < len(tables) or not all((np.diff(own) >= 0).all() for own in times):
        raise SvmkitError(f"{problem} have no rising clock to be joined by: {remedy}")
    moments = times[tables.index(lead)]
    shared = np.flatnonzero((moments >= max(own[0] for own in times)) & (moments <= min(own[-1] for own in times)))
    if 2 * len(shared) < lead.n_rows:
        raise SvmkitError(f"{problem} their times do not overlap: {remedy}")
    pieces, header = list[_Piece](), list[str]()
    for (sensor, table), own in zip(sensors.items(), times, strict=True):
        titles = table.header or [""] * table.width
        common = [column for column in range(table.used_width) if _is_common(table, column)]
        axes = [column for column in range(table.used_width) if column not in common]
        if table is lead:
            pieces.insert(0, (table, shared, common))
            header[:0] = [titles[column] for column in common]
        pieces.append((table, shared if table is lead else np.searchsorted(own, moments[shared], "right") - 1, axes))
        header += [f"{sensor} {titles[column] or place}" for place, column in enumerate(axes, 1)]
    joined = _side_by_side(pieces, tuple(header), replace(lead.parts[0].source, path=path))
    return replace(joined, skipped=joined.skipped + Counter({"row without every sensor": lead.n_rows - len(shared)}))


def _is_common(table: Table, column: int) -> bool:
    """Whether each sensor's file repeats this column, as it does a clock or a label."""
    labels = bool(table.header and names.is_label(table.header[column]))
    return labels or kind_of(table, column, ()) != "numbers" or is_timestamp(table, column, recording=True)


def _side_by_side(pieces: Sequence[_Piece], header: tuple[str, ...] | None, source: Source) -> Table:
    """The lines are those of the first piece."""
    origins = [(table, rows, column) for table, rows, columns in pieces for column in columns]
    lines = pieces[0][0].lines[pieces[0][1]]

    def cell(line: int, column: int) -> str:
        table, rows, own = origins[column]
        return table.text(int(rows[np.searchsorted(lines, line)]), own)

    return Table(
        header,
        np.hstack([table.numbers[np.ix_(rows, np.array(columns, int))] for table, rows, columns in pieces]),
        {
            new: Words(table.words[old].codes[rows], table.words[old].texts)
            for new, (table, rows, old) in enumerate(origins)
            if old in table.words
        },
        (Part(source, lines, cell, pieces[0][0].parts[0].rate),),
        sum((table.skipped for table in dict.fromkeys(table for table, _, _ in pieces)), Counter()),
        lines_apart=pieces[0][0].lines_apart,
    )
