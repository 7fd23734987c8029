"""Slips of the keyboard, awkward terminals, and the help."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from typer.main import get_command

from svmkit.cli.app import app
from svmkit.errors import EXTRAS
from tests.support import ROOT, run

COMMANDS = get_command(app).commands


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "models" / "iris.csv", "iris.csv")
    assert run("train", "iris.csv", "-o", "m.svmk", "-C", 1).status == 0
    shutil.copy("m.svmk", "old.svmk")
    Path("other.csv").write_text("a,b,label\n1,2,x\n3,4,y\n")
    pd.read_csv("iris.csv").drop(columns="species").to_csv("unlabelled.csv", index=False)
    pd.read_csv("iris.csv")[50:100].to_csv("middle.csv", index=False)
    Path("out").mkdir()
    return tmp_path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def in_a_process(*arguments, encoding="utf-8", stdout=subprocess.PIPE):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    command = [sys.executable, "-m", "svmkit", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("train iris.csv -o out", "it is a folder"),
        ("train iris.csv --report out", "give --report"),
        ("train iris.csv -o absent/m.svmk", "no folder absent"),
        ("train iris.csv -o other.csv", "other.svmk"),
        ("train iris.csv -o model.h", "svmkit export"),
        ("train iris.csv -o -", "standard output"),
        ("train iris.csv -o page --report page", "both name"),
        ("train iris.csv old.svmk", "-o old.svmk"),
        ("train iris.csv --test other.csv", "no column 'sepal_length_cm'"),
        ("train iris.csv --test unlabelled.csv", "no label column"),
        ("train iris.csv --classes setosa,virginica --test middle.csv", "no row of the classes"),
        ("train iris.csv --flash 4k --cpu host", "cortex-m0plus"),
        ("train iris.csv --holdout 30%", "'--holdout': give a plain number; see svmkit train --help"),
        ("train iris.csv --kernel RBF", "'--kernel': 'RBF' is not one of"),
        ("trian iris.csv", "Did you mean 'train'? See svmkit --help"),
        ("tune iris.csv -o old.svmk", "does not write a model"),
        ("predict m.svmk iris.csv -o old.svmk", "does not write a model"),
        ("plot m.svmk iris.csv -o map.png", "--model m.svmk"),
        ("export m.svmk -o old.svmk", "does not write a model"),
        ("export m.svmk -o m.zip", "--target arduino"),
        ("export m.svmk -o m.h --target arduino", "--target c"),
        ("export m.svmk -o m.txt --target libsvm --range out", "it is a folder"),
        ("shrink m.svmk iris.csv --flash 2k -o other.csv", "other.svmk"),
    ],
)
def test_a_mistake_is_refused_before_any_training(folder, monkeypatch, command, words):
    monkeypatch.setattr("svmkit.workflow.fit_full_model", lambda *_, **__: pytest.fail("trained first"))
    before = contents(folder)
    result = run(*command.split())
    assert result.status != 0
    assert result.out == ""
    assert re.fullmatch(f"error: .*{re.escape(words)}.*", result.err.splitlines()[-1])
    assert contents(folder) == before


@pytest.mark.parametrize("labels", [("a", "b", "c"), ("+1", "2", "3"), ("0.5", "1.5", "2.5")])
@pytest.mark.parametrize("options", ["", "--positive {1}", "--classes {2},{1}", "--normal {1}"])
def test_a_test_file_is_judged_as_eval_judges_it(folder, labels, options):
    table = pd.read_csv("iris.csv")
    table = table.assign(species=[labels[row // 50] for row in range(150)])
    table[::2].to_csv("train.csv", index=False)
    table[1::2].to_csv("test.csv", index=False)
    table[51 if "classes" in options else 1 :: 2].to_csv("kept.csv", index=False)
    task = ["--task", "novelty"] if "normal" in options else ["--task", "classify", "-C", 1]
    given = [*task, "--label", "species", *options.format(*labels).split()]
    trained = json.loads(run("train", "train.csv", "--test", "test.csv", "--json", *given).out)
    assert trained["test"]["accuracy"] > 0.8
    assert trained["test"] == json.loads(run("eval", "model.svmk", "kept.csv", "--json").out)


def test_a_package_gets_its_parent_folders_and_a_dash_is_standard_output(folder):
    assert run("export", "m.svmk", "--target", "cmake", "-o", "components/iris").status == 0
    assert Path("components/iris/include/iris.h").is_file()
    assert run("predict", "m.svmk", "iris.csv", "-o", "-").out.startswith("prediction\nsetosa\n")


def test_chinese_labels_where_the_encoding_has_none(folder):
    Path("fruit.csv").write_text(Path("iris.csv").read_text().replace("setosa", "苹果"), encoding="utf-8")
    assert run("train", "fruit.csv", "-C", 1).status == 0
    assert rb"\u82f9\u679c" in in_a_process("info", "model.svmk", encoding="cp1252").stdout
    assert in_a_process("predict", "model.svmk", "fruit.csv", encoding="cp1252").stdout.decode().split()[1] == "苹果"


@pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full")
def test_a_closed_pipe_is_quiet_and_a_full_disk_is_one_line(folder):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe, Path("/dev/full").open("wb") as full:
        assert in_a_process("info", "m.svmk", stdout=pipe).stderr == b""
        result = in_a_process("info", "m.svmk", stdout=full)
    assert (result.returncode, result.stderr) == (1, b"error: input or output failed: No space left on device\n")


def test_every_command_in_the_help_and_the_docs_parses():
    pages = [path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md"))]
    pages += [run(*name, "-h").out for name in ([], *([name] for name in COMMANDS))]
    lines = re.findall(rf"^[ $]*svmkit ({'|'.join(COMMANDS)}) ((?:.*\\\n)*.*)", "\n".join(pages), re.MULTILINE)
    assert len(lines) > 40
    for name, arguments in lines:
        COMMANDS[name].make_context(name, shlex.split(arguments.replace("\\\n", " "), comments=True))


def test_the_advice_on_extras_names_what_they_install():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for extra, packages in EXTRAS.items():
        assert packages.split() == [line.partition(">=")[0] for line in declared[extra]]
