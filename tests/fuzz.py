"""Coverage-guided fuzzing of the readers: `pip install atheris`, then `python -m tests.fuzz TARGET [SECONDS]`.

TARGET is model, libsvm, table, typed or audio. Any input must end in a result or a one-line `SvmkitError`, with no
warning. One input for each other ending is written to build/fuzz/, where libFuzzer also puts any that hangs or takes
over 2 GB.
"""

import contextlib
import datetime
import functools
import gzip
import io
import json
import random
import struct
import sys
import traceback
import warnings
import zipfile
import zlib
from pathlib import Path

import numpy as np
import openpyxl

ROOT = Path(__file__).parent.parent
FINDINGS = ROOT / "build" / "fuzz"
KEPT = sorted((ROOT / "tests" / "kept_models").glob("*.svmk"))
SHEET = "xl/worksheets/sheet1.xml"
NUMBERS = [
    0,
    1,
    -1,
    2,
    100,
    32767,
    2**31,
    -(2**63),
    10**30,
    1e-320,
    1e-200,
    1e-45,
    1e-20,
    0.5,
    1e39,
    1e99,
    -1e200,
    1e308,
]
WORDS = [
    "",
    "\n",
    "\ud800",
    "*/",
    "poly",
    "sigmoid",
    "linear",
    "custom",
    "argmax",
    "novelty",
    "shrunk",
    "int8",
    "O",
    "b",
]
TOKENS = [*map(str, NUMBERS), "nan", "inf", "", '"', "²", "٣", "9" * 5000, "1,5", "12:00:00", "2024-02-30", "99999:1"]


def unpacked(content):
    """A model file as its inflated description, a zero byte and its arrays, so that mutations reach all of it."""
    end = 28 + int.from_bytes(content[12:16], "little")
    return zlib.decompress(content[28:end]) + b"\0" + content[end:]


def packed(data):
    text, _, arrays = data.partition(b"\0")
    body = (description := zlib.compress(text, 1)) + arrays
    start = struct.pack("<8sIIQ", b"SVMK\r\n\x1a\n", 1, len(description), 28 + len(body))
    return start + struct.pack("<I", zlib.crc32(start + body)) + body


def _places(part):
    for key in list(part) if isinstance(part, dict) else range(len(part)):
        yield part, key
        if isinstance(part[key], dict | list):
            yield from _places(part[key])


def change_a_part(data, chance):
    """Change one value of the description, or the numbers or length of one array."""
    text, _, arrays = data.partition(b"\0")
    places = list(_places(description := json.loads(text)))
    entries = [owner for owner, key in places if key == "at"]
    if chance.random() < 0.5:
        entry = chance.choice(entries)
        if chance.random() < 0.1:
            entry["shape"][0] = chance.choice([0, 1])
        values = np.frombuffer(arrays, "<" + entry["stored"], np.prod(entry["shape"]), entry["at"]).astype("<f8")
        chosen, number = chance.choice([slice(None), slice(1), slice(-1, None)]), float(chance.choice(NUMBERS))
        values[chosen] = chance.choice([number, values[chosen] * number])
        entry.update(stored="f8", at=len(arrays))
        arrays += values.tobytes()
    else:
        owner, key = chance.choice(
            [(owner, key) for owner, key in places if "at" not in owner or chance.random() < 0.1]
        )
        alike = WORDS if isinstance(owner[key], str) else NUMBERS
        owner[key] = chance.choice(alike if chance.random() < 0.8 else [None, True, [], {}, [[]]])
        if chance.random() < 0.15:
            del owner[key]
    return json.dumps(description).encode() + b"\0" + arrays


def change_a_word(data, chance):
    separator = chance.choice([b" ", b",", b":", b"\n", b'"', b"\t"])
    words = data.split(separator)
    words[chance.randrange(len(words))] = chance.choice(TOKENS).encode()
    return separator.join(words)


@contextlib.contextmanager
def refusal_allowed():
    from svmkit import SvmkitError

    try:
        yield
    except SvmkitError as error:
        assert len(str(error).splitlines()) == 1, "the message is not one line"


def use(model, folder, choice):
    """What a user would do next. An export is slow, so `choice` picks one."""
    from svmkit.data.reading import read_for_model
    from svmkit.interop.export_c import export_c
    from svmkit.interop.libsvm import save_libsvm
    from svmkit.model import from_bytes
    from svmkit.model.file import to_bytes
    from svmkit.report.summary import facts, feature_table, summarise

    rows = np.outer([0, 1, -1e6, np.nan], np.ones(model.n_features))
    assert np.isfinite(model.scores(rows)).all(), "a score is not finite"
    model.predict(rows), model.in_range(rows), facts(model), feature_table(model)
    json.dumps(summarise(model), allow_nan=False)
    if model.calibration is not None:
        assert np.isfinite(model.probabilities(rows)).all(), "a probability is not finite"
    if model.window is not None:
        model.predict(np.ones((1, model.window.length, len(model.window.axes))))
    if choice % 5 == 3:
        from_bytes(to_bytes(model))
        save_libsvm(model, folder / "written")
    elif choice % 5 == 4:
        (folder / "rows.csv").write_text((",".join("1" * (model.n_features + 1)) + "\n") * 3)
        read_for_model(folder / "rows.csv", model, need_label=None)
    else:
        export_c(model, ("float", "int16", "int8")[choice % 5]).encode("ascii")


def read_model(data, folder):
    from svmkit.model import from_bytes

    use(from_bytes(packed(data)), folder, zlib.crc32(data))


def read_libsvm(data, folder):
    from svmkit.interop.libsvm import load_libsvm

    text, _, ranges = data.partition(b"\0")
    (folder / "model").write_bytes(text)
    (folder / "range").write_bytes(ranges)
    model = load_libsvm(folder / "model", folder / "range" if ranges else None)
    if model.n_features < 100:  # wider ones are only slower
        use(model, folder, zlib.crc32(data))


@functools.cache
def workbook_parts():
    book, content = openpyxl.Workbook(), io.BytesIO()
    for i in range(6):
        book.active.append([i / 3, i * i, datetime.datetime(2024, 1, 1, i), datetime.timedelta(i), i > 2])
    book.save(content)
    with zipfile.ZipFile(content) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def workbook(sheet):
    """A sound workbook around any sheet, which the archive's checksums would otherwise shield."""
    return zipped(workbook_parts() | {SHEET: sheet})


def read_table(data, folder):
    """The first byte chooses the options, or that the rest is an archive or a sheet's XML."""
    from svmkit import load
    from svmkit.data.options import ReadOptions
    from svmkit.data.reading import read_for_model, read_training

    choices = [{}, {"window": 2}, {"task": "novelty"}, {"task": "regress"}, {"label": "1", "missing": ["-1"]}]
    choices += [{"group": "1", "weight": "2"}, {"task": "novelty", "window": 3, "hop": 1, "axes": 1}, {}]
    choice = sum(data[:1])
    file = folder / ("rows.zip" if choice == 255 else "rows.csv")
    file.write_bytes(workbook(data[1:]) if choice == 248 else data[1:])
    if choice % 8 == 7:
        read_for_model(file, load(ROOT / "models" / "iris_example.svmk"), need_label=None)
    else:
        read_training(file, ReadOptions(**choices[choice % 8]))


def model_seeds():
    return [unpacked(file.read_bytes()) for file in KEPT]


def libsvm_seeds():
    vectors = "SV\n1 1:0.5 2:-1 \n-0.5 1:-0.25 3:1 \n-0.5 2:0.75 \n"
    two = "nr_class 2\ntotal_sv 3\nrho 0.1\n"
    models = [
        f"svm_type c_svc\nkernel_type rbf\ngamma 0.5\n{two}label 1 -1\nprobA -2\nprobB 0.1\nnr_sv 1 2\n{vectors}",
        f"svm_type nu_svr\nkernel_type polynomial\ndegree 3\ngamma 0.5\ncoef0 1\n{two}{vectors}",
        f"svm_type one_class\nkernel_type sigmoid\ngamma 0.5\ncoef0 0\n{two}{vectors}",
        "svm_type nu_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 1 0 -1\nlabel 3 1 2\nnr_sv 1 1 1\n"
        "SV\n1 1 1:1 \n-1 1 2:1 \n-1 -1 3:1 \n",
    ]
    ranges = "x\n-1 1\n1 0 10\n2 -5 5\n3 1 2\n"
    return [f"{model}\0{scale}".encode() for model in models for scale in ("", ranges, f"y\n0 1\n3 9\n{ranges}")]


def table_seeds():
    forms = [
        ("a,b,c,d,label\n", "{i}.5,{j},3,4e1,{word}\n"),
        ("sep=;\n# note\nid;x;y;class\n", '{i};{j},5;"1.234,5";{word}\r\n'),
        ("", "{k} 1:{j} 3:0.{i} # row\n"),
        ("boot\n", "12:00:0{i}.000 -> ax:{j} ay:{i}.5 az:{k}\n"),
        ("time\tx\ty\tlabel\n", "2024-01-01T10:00:0{i}Z\t{j}\tNA\t{word}\n"),
        ("millis,x,y,label\n", "10{i}0,{j},{k}%,{word}\n"),
        ("", "I (1{i}0) imu: ({j}.5, {k}, -{i});\n"),
        ("", "Accel X: {j}.5, Y: {k} g\nGyro X: {i}, Y: 2\nLabel: {word}\n\n"),
        ("", "Length,{j},,0.0{i},{j}.5,\n,,,0.0{i}5,{k},\n,,,0.0{i}7,{k},\n"),
        ("", "{word} {j} 1 2 3 4 5 6 7 8 9 {i} {k} 1 2\n"),
        ("", " {i}  {j}.25   -{j} 7 {k}\n"),
    ]
    texts = [
        start + "".join(row.format(i=i, j=i * 7 % 5, k=i // 5, word=["on", "off"][i // 5]) for i in range(10))
        for start, row in forms
    ]
    seeds = [bytes([choice]) + text.encode() for text in texts for choice in range(8)]
    others = texts[0].encode("utf-16"), gzip.compress(texts[0].encode()), zipped(workbook_parts())
    seeds += [b"\xff" + zipped({"a/rows.csv": texts[0]}), b"\xf8" + workbook_parts()[SHEET]]
    return seeds + [b"\0" + content for content in others]


def read_typed(data, folder):
    """JSON, ARFF, NumPy and MATLAB, as a table or a recording."""
    from svmkit import read

    (folder / "rows").write_bytes(data)
    read(folder / "rows", **[{}, {"task": "novelty"}, {"task": "novelty", "window": 2}][zlib.crc32(data) % 3])


def typed_seeds():
    inputs, rows = ROOT / "tests" / "data" / "inputs", np.arange(24.0).reshape(8, 3) % 5
    np.savez(archive := io.BytesIO(), x=rows, label=np.array(["a", "b"] * 4), fs=50)
    files = "ei-json/rest.a0.json", "json-lines/rest.txt", "named.arff", "arrays/rest.npy", "arrays/rest.mat"
    documents = rows.tolist(), [{"a": list(row), "label": "on"} for row in rows], {"x": [1, 2], "y": [None, True]}
    texts = [json.dumps(document).encode() for document in documents]
    return [*((inputs / name).read_bytes() for name in files), archive.getvalue(), *texts]


def read_audio(data, folder):
    """A sound, and after the last `|||` its labels."""
    from svmkit import read

    sound, _, labels = data.rpartition(b"|||")
    (folder / "take.wav").write_bytes(sound)
    (folder / "take.txt").write_bytes(labels)
    read(folder / "take.wav", task="novelty", window=32, features="std")


def audio_seeds():
    import soundfile

    seeds = []
    for kind, subtype in ("WAV", "PCM_16"), ("WAV", "FLOAT"), ("WAV", "IMA_ADPCM"), ("FLAC", None), ("AIFF", None):
        soundfile.write(stream := io.BytesIO(), np.sin(np.arange(200.0)).reshape(100, 2), 8000, subtype, format=kind)
        seeds += [stream.getvalue() + b"|||" + labels for labels in (b"", b"0\t0.01\ton\n")]
    return seeds


TARGETS = {
    "model": (read_model, model_seeds, change_a_part),
    "libsvm": (read_libsvm, libsvm_seeds, change_a_word),
    "table": (read_table, table_seeds, change_a_word),
    "typed": (read_typed, typed_seeds, change_a_word),
    "audio": (read_audio, audio_seeds, change_a_word),
}


def main(target, seconds="60"):
    import atheris

    with atheris.instrument_imports(include=["svmkit"]):
        import svmkit.model.file  # noqa: F401

    read, seeds, change = TARGETS[target]
    folder, seen = FINDINGS / target, set()
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)  # a later run goes on from it
    for number, seed in enumerate(seeds()):
        (corpus / str(number)).write_bytes(seed)

    def mutate(data, max_size, seed):
        chance = random.Random(seed)
        if chance.random() < (0.9 if target == "model" else 0.4):
            with contextlib.suppress(Exception), np.errstate(all="ignore"):  # it may have no structure left
                return change(data, chance)[:max_size]
        return atheris.Mutate(data, max_size)

    def try_one(data):
        try:
            with refusal_allowed(), warnings.catch_warnings(action="error"):
                read(data, folder)
        except Exception as error:
            place = [frame for frame in traceback.extract_tb(error.__traceback__) if "-packages" not in frame.filename]
            kind = f"{target}-{type(error).__name__}-{Path(place[-1].filename).stem}-{place[-1].lineno}"
            if kind not in seen:
                seen.add(kind)
                (FINDINGS / kind).write_bytes(data)
                sys.stderr.write(f"FOUND {kind}: {error!s:.150}\n")

    flags = f"-max_total_time={seconds}", "-timeout=10", "-max_len=40000", f"-artifact_prefix={FINDINGS / target}-"
    atheris.Setup([sys.argv[0], *flags, str(corpus)], try_one, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
