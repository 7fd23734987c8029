"""Where the tables end up on chips that need to be told."""

import re

import numpy as np
import pytest

from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from tests.codegen.compiling import STRICT, answers, call, calling_everything
from tests.codegen.synthetic import random_model


def written(folder, precision="int8", **options):
    plan = make_plan(random_model(0, "rbf", "vote", **options)[0], precision)
    (folder / "model.h").write_text(render(plan))
    (folder / "all.c").write_text(calling_everything(plan))
    return plan


def test_large_tables_leave_a_megas_first_64_kilobytes_to_other_data(tmp_path):
    written(tmp_path, n_vectors=301, n_features=255)
    (tmp_path / "core.c").write_text('#include <avr/pgmspace.h>\nconst char pins[] PROGMEM = "1";\nint main(void) {}\n')
    call(tmp_path, "avr-gcc", "-mmcu=atmega2560", "-std=c99", "-Os", "all.c", "core.c", "-lm", "-o", "all.elf")
    symbols = {
        name: int(at, 16) for at, name in re.findall(r"(\w+) \w (\w+)", call(tmp_path, "avr-nm", "all.elf").decode())
    }
    assert symbols["pins"] < 2**16 < symbols["_etext"]
    assert symbols["__ctors_end"] < symbols["model_impl_vector_table"] < symbols["__stop_program"]
    assert symbols["_exit"] % 2 == symbols["main"] % 2 == 0


@pytest.mark.parametrize("precision", ["float", "int16", "int8"])
@pytest.mark.parametrize(
    ("compiler", "section"),
    [
        (("xtensa-lx106-elf-gcc", "-DESP8266", "-ffreestanding"), ".irom.text."),
        (("arm-none-eabi-gcc", "-D__IMXRT1062__", "-mthumb", "-mcpu=cortex-m7"), ".progmem."),
        (("gcc", '-DMODEL_TABLE_ATTRIBUTE=__attribute__((section(".mine")))', "-D__IMXRT1062__"), ".mine"),
    ],
)
def test_tables_go_where_the_core_keeps_them_in_flash(compiler, section, precision, tmp_path):
    written(tmp_path, precision)
    call(tmp_path, *compiler, "-std=c99", "-Os", *STRICT, "-c", "all.c")
    tables = re.findall(r" O (\S+)\s+\w+ model_impl_\w+_table", call(tmp_path, "objdump", "-t", "all.o").decode())
    assert len(tables) > 4 and all(found.startswith(section) for found in tables)


@pytest.mark.parametrize("precision", ["float", "int16", "int8"])
def test_the_esp8266s_word_reads_give_the_same_answers(precision):
    model, X = random_model(0, "rbf", "vote", n_classes=5, density=0.2)
    plan = make_plan(model, precision)
    by_words = answers(plan, X, flags=("-O2", "-DESP8266", "-DMODEL_TABLE_ATTRIBUTE="))
    assert by_words.self_test
    np.testing.assert_array_equal(by_words.scores, answers(plan, X, flags=("-O2",)).scores)


def test_avr_reads_suit_a_c_library_whose_readers_are_typed(tmp_path):
    """From avr-libc 2.2 they are functions, so the type of the address matters."""
    written(tmp_path, "float")
    typed = "".join(
        f"#undef pgm_read_{size}\n{kind} pgm_read_{size}(const {kind} *);\n"
        for size, kind in (("byte", "uint8_t"), ("word", "uint16_t"), ("dword", "uint32_t"), ("float", "float"))
    )
    (tmp_path / "typed.h").write_text(f"#include <avr/pgmspace.h>\n{typed}")
    call(
        tmp_path, "avr-g++", "-xc++", "-std=c++11", "-mmcu=atmega328p", "-include", "typed.h", "-Werror", "-c", "all.c"
    )
