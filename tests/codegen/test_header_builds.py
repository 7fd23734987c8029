"""The header as C: warnings, names, sharing, the self-test and MISRA."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import svmkit
from svmkit.codegen.c_text import c_name, check_name, comment_text, float_literal, initializer, macro_words
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.codegen.plan.tables import prediction_tables
from tests.codegen.compiling import STRICT, answers, call, calling_everything, run_program
from tests.codegen.synthetic import as_shrunk, random_model
from tests.support import ROOT, require_tools

LAZY = {"n_classes": 5, "n_vectors": 100, "density": 0.2, "gaps": True, "clip": True}
# Between them these use every part of the templates.
VARIANTS = [
    ("float", "rbf", "vote", LAZY),
    ("int8", "rbf", "vote", LAZY | {"n_features": 9}),
    ("int16", "rbf", "argmax", {"n_features": 7, "n_classes": 9, "density": 0.2, "shrunk": True}),
    ("int8", "rbf", "sign", {"outliers": True, "n_vectors": 60, "gamma": 30}),
    ("int8", "rbf", "sign", {"gamma": 0.01, "size": 1e3}),
    ("int16", "rbf", "value", {"n_features": 21}),
    ("int16", "linear", "argmax", {"clip": True}),
    ("int16", "poly", "value", {"pca": True}),
    ("int8", "sigmoid", "argmax", {"n_classes": 4, "density": 1}),
    ("int16", "linear", "novelty", {}),
    ("float", "poly", "novelty", {"pca": True}),
    ("float", "sigmoid", "value", {}),
    ("float", "linear", "sign", {}),
]
M4 = ("-mthumb", "-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")
BUILDS = [
    ("gcc", "-std=c99", "-O2"),
    ("g++", "-xc++", "-std=c++11", "-O0"),
    ("arm-none-eabi-gcc", "-std=c99", "-O0", *M4),
    ("arm-none-eabi-g++", "-xc++", "-std=c++11", "-O2", *M4),
    ("arm-none-eabi-gcc", "-std=c99", "-O1", "-mthumb", "-mcpu=cortex-m0plus"),
    ("avr-gcc", "-std=c99", "-O2", "-mmcu=atmega328p"),
    ("avr-gcc", "-std=c99", "-O0", "-mmcu=atmega328p"),
    ("avr-g++", "-xc++", "-std=c++11", "-O0", "-mmcu=atmega2560"),
]
LABELS = ("LOW", "HIGH", "a-b", "a b", "-1", "+1", 'say "é"', "*/ x /*", "??/", "end\\", "温度", "1\n2", "")


@pytest.fixture(scope="module")
def plans():
    full = [make_plan(random_model(0, *shape, **options)[0], precision) for precision, *shape, options in VARIANTS]
    model, X = random_model(0, "rbf", "argmax", n_features=60, n_classes=5, shrunk=True)
    forms = [{"mixing_bits": 4, "shared": True}, {"mixing_bits": 8, "goal": "time"}, {"goal": "time"}]
    small = [as_shrunk(model, X, "int8", **form)[0] for form in forms]
    linear, rows = random_model(0, "linear", "argmax", gaps=True)
    extras = [
        (replace(own, reject=0.05), precision)
        for own, precision in [(small[0], "int8"), (linear, "int16"), (linear, "float")]
    ]
    extras += [(svmkit.train(rows, adapt=True, alarm="3/9"), "int8"), (svmkit.train(rows[:, :4], adapt=True), "float")]
    extras += [(svmkit.train(rows, alarm="2/3"), "int16")]
    mixed = pd.DataFrame({"a": rows[:, 0], "mode": pd.Categorical(np.arange(len(rows)) % 3)})
    extras += [
        (svmkit.train(mixed), "int16"),
        (svmkit.train(mixed, rows[:, 0] > rows[9, 0], C=1, reject=0.1, probability=True), "float"),
    ]
    return full + list(map(make_plan, small)) + [make_plan(*extra) for extra in extras]


def one_file(plans, folder):
    """Every variant in one source file, each included twice."""
    for index, plan in enumerate(plans):
        (folder / f"m{index}.h").write_text(render(plan, f"m{index}"), encoding="ascii")
    return "".join(f'#include "m{i}.h"\n' + calling_everything(plan, f"m{i}") for i, plan in enumerate(plans))


@pytest.mark.parametrize("build", BUILDS, ids=lambda build: build[0])
def test_no_warnings_with_many_models_in_one_file(plans, build, tmp_path):
    (tmp_path / "all.c").write_text(one_file(plans, tmp_path))
    only = " + ".join(f"(int)m{index}_predict(x)" for index in (0, 1, 4))
    includes = "".join(f'#include "m{index}.h"\n' for index in (0, 1, 4))
    (tmp_path / "only.c").write_text(f"{includes}int f(const float *x);\nint f(const float *x) {{ return {only}; }}\n")
    call(tmp_path, *build, *STRICT, "-c", "all.c", "only.c")


def test_headers_need_no_library_and_the_integer_path_has_no_float(plans, tmp_path):
    fixed = [plan for plan in plans if plan.precision != "float"]
    source = one_file([replace(plan, model=replace(plan.model, calibration=None)) for plan in fixed], tmp_path)
    (tmp_path / "all.c").write_text(source)
    call(tmp_path, "arm-none-eabi-gcc", "-mthumb", "-mcpu=cortex-m0plus", "-Os", "-c", "all.c")
    symbols = call(tmp_path, "arm-none-eabi-nm", "all.o").decode()
    routines = {
        f"__aeabi_{name}" for name in ("lmul", "lasr", "llsl", "llsr", "idiv", "uidiv")
    }  # only novelty's calls divide
    assert set(re.findall(r" U (\w+)", symbols)) <= routines
    assert not re.search(r" [bBdD] ", symbols)


def awkward_model():
    model, _ = random_model(0, "linear", "argmax", len(LABELS), n_classes=len(LABELS))
    return replace(model, class_names=LABELS, features=replace(model.features, names=LABELS))


@pytest.mark.parametrize("precision", ["float", "int8"])
def test_labels_come_back_as_they_stood(precision, tmp_path):
    program = """
        #include <stdio.h>
        #define LOW 0
        #define HIGH 1
        #include "model.h"
        int main(void) {
            char text[MODEL_LABEL_SIZE];
            for (int cls = -1; cls <= MODEL_N_CLASSES; cls++) {
                model_label_copy(cls, text);
                printf("%s|%s|", model_label(cls), text);
            }
            return MODEL_CLASS_LOW + (MODEL_CLASS_A_B_3 - 3) + (MODEL_CLASS_MINUS_1 - 4) + (MODEL_FEATURE_HIGH - 1);
        }
    """
    sources = {"model.h": render(make_plan(awkward_model(), precision)), "main.c": program}
    output = run_program(tmp_path, sources, "-std=c99", *STRICT).decode()
    assert output == "".join(f"{label}|{label}|" for label in ("", *LABELS, ""))


def test_builds_beside_arduino_h_and_copies_labels_with_no_ram(tmp_path):
    (tmp_path / "model.h").write_text(render(make_plan(awkward_model(), "int8")))
    source = (
        '#include <Arduino.h>\n#include "model.h"\nvoid f(float *x, char *t) { model_label_copy(model_predict(x), t); }'
    )
    (tmp_path / "sketch.cpp").write_text(source + "\n")
    require_tools("arduino-builder")
    core = "/usr/share/arduino/hardware/arduino/avr"
    includes = f"-I{core}/cores/arduino", f"-I{core}/variants/standard", "-DDECIMAL_DIG=__DECIMAL_DIG__"
    call(tmp_path, "avr-g++", "-mmcu=atmega328p", "-DF_CPU=16000000L", "-Os", *includes, "-c", "sketch.cpp")
    sections = call(tmp_path, "avr-size", "-A", "sketch.o").decode()
    assert ".progmem" in sections and not re.search(r"^\.(rodata|data|bss)\S* +[1-9]", sections, re.MULTILINE)


@pytest.mark.parametrize("shared", [False, True])
def test_one_model_in_two_files(plans, shared, tmp_path):
    sources = {
        "model.h": render(plans[1]),
        "other.c": '#include "model.h"\nint other(void) { return model_self_test(); }\n',
        "main.c": "#define MODEL_DEFINE_TABLES\n" * shared
        + '#include "model.h"\nint other(void);\nint main(void) { return 2 - other() - model_self_test(); }\n',
    }
    run_program(tmp_path, sources, "-Wall", "-Werror", *["-DMODEL_SHARED_TABLES"] * shared)
    assert call(tmp_path, "nm", "program").count(b" model_impl_vector_table") == (1 if shared else 2)


@pytest.mark.parametrize("variant", [0, 1])
def test_the_self_test_fails_if_one_bit_of_any_table_changes_in_the_binary(plans, variant, tmp_path):
    plan = plans[variant]
    main = '#include <stdio.h>\n#include "model.h"\nint main(void) { printf("%d", model_self_test()); }\n'
    assert run_program(tmp_path, {"model.h": render(plan), "main.c": main}, "-O2") == b"1"
    program = tmp_path / "program"
    intact, symbols = program.read_bytes(), call(tmp_path, "nm", "program").decode()
    for table in prediction_tables(plan):
        # In the first read-only part of a position-independent program, an address is also a place in the file.
        start = int(re.search(rf"(\w+) r model_impl_{table.name}_table", symbols)[1], 16)
        assert intact[start:].startswith(table.values.tobytes())
        damaged = bytearray(intact)
        damaged[start + table.values.nbytes - table.values.itemsize] ^= 1
        program.write_bytes(damaged)
        assert call(tmp_path, program) == b"0", table.name


@pytest.mark.parametrize("variant", [0, 1])
def test_the_self_test_fails_if_the_arithmetic_is_wrong(plans, variant):
    plan = plans[variant]
    header = render(plan).replace("sums[model_impl_target(at)] +=", "sums[model_impl_target(at)] -=")
    assert answers(plan, plan.model.check_rows, header=header).self_test == 0


def test_a_model_with_no_check_rows_has_a_self_test():
    model, X = random_model(0, "linear", "vote")
    assert answers(make_plan(replace(model, check_rows=None), "int16"), X).self_test == 1


def test_float_literals_round_trip(tmp_path):
    values = np.array([1, 1e-9, -0.0, 1e30, 16777216, 0.1, 1e-42, 3.4028234e38], np.float32)
    program = f"""#include <stdio.h>
        static const float values[] = {{ {initializer(values)} {", ".join(map(float_literal, values))} }};
        int main(void) {{ fwrite(values, sizeof values, 1, stdout); }}
    """
    assert run_program(tmp_path, {"main.c": program}, *STRICT) == values.tobytes() * 2


def test_only_the_tables_grow():
    def code(n_vectors):
        header = render(make_plan(random_model(0, n_vectors=n_vectors)[0]))
        return len(header[header.index("---- Arithmetic") :].splitlines())

    assert code(20) == code(5000)


@given(st.lists(st.text() | st.sampled_from([*LABELS, "a_b_1", "no 1"]), max_size=8))
def test_any_text_makes_distinct_identifiers_and_harmless_comments(texts):
    words = macro_words(texts)
    assert len(set(words)) == len(texts)
    for text, word in zip(texts, words, strict=True):
        check_name(f"X_{word}")
        check_name(c_name(text))
        assert re.fullmatch(r"[ -~]*", comment_text(text)) and not re.search(r"\*/|/\*|//|\?\?", comment_text(text))


def test_misra_finds_only_the_documented_deviations(plans, tmp_path):
    require_tools("cppcheck")
    for index, plan in enumerate(plans):
        # As one file, since the add-on checks comments and literals only in the file that it is given.
        source = render(plan, f"m{index}") + calling_everything(plan, f"m{index}").partition("\n")[2]
        (tmp_path / f"m{index}.c").write_text(source)
    options = "-q", "--addon=misra", "--enable=style", "--std=c99", "--platform=unix32", "-DNDEBUG"
    done = subprocess.run(["cppcheck", *options, "--template={severity} {id}", "."], cwd=tmp_path, capture_output=True)
    report = done.stderr.decode()
    documented = set(re.findall(r"^\| (\d+\.\d+) \|", (ROOT / "docs" / "misra.md").read_text(), re.MULTILINE))
    assert done.returncode == 0 and not re.search(r"^error", report, re.MULTILINE)
    assert set(re.findall(r"misra-c2012-(\S+)", report)) == documented


def test_the_whole_api_is_declared_at_the_top_and_the_rest_has_its_own_prefix(plans):
    samples = np.random.default_rng(0).normal(size=(30, 40, 2))
    windowed = svmkit.train(samples, np.arange(30) % 2, C=1, features=["all"], probability=True)
    for plan in (*plans, make_plan(windowed, "int8"), make_plan(windowed, "float")):
        top, _, rest = re.sub(r"(?s)/\*(?! ====).*?\*/", "", render(plan)).partition("/* ====")
        public = set(re.findall(r"\b(?:model|MODEL)_(?!impl_|IMPL_)\w+", rest))
        assert {name for name in public if not re.search(rf"\b{name}\b", top)} == {
            "MODEL_SHARED_TABLES",
            "MODEL_DEFINE_TABLES",
            "MODEL_TABLE_ATTRIBUTE",
        }
        assert "impl" not in top.lower()


def test_a_wide_model_has_a_short_top_and_all_its_constants(tmp_path):
    plan = make_plan(random_model(0, n_features=784, n_vectors=4)[0], "int8")
    header = render(plan)
    assert header[: header.index("/* ====")].count("\n") < 110 and header.count("#define") < 50
    checks = f"MODEL_FEATURE_X784 != 783 || MODEL_SHIFT_X700 != {plan.inputs.shifts[699]}"
    program = f'#include "model.h"\nint main(void) {{ return {checks}; }}\n'
    run_program(tmp_path, {"model.h": header, "main.c": program}, "-std=c99", *STRICT)
