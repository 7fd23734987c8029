import json
import re
import subprocess
import zipfile

import pytest
import serial

from svmkit.device.verification import verify_board
from tests.device.emulated_boards import arduino, build_sketch
from tests.support import require_tools, run

FIRMWARE = """
cmake_minimum_required(VERSION 3.13)
project(firmware C CXX)
add_subdirectory(flower)
add_executable(firmware main.c other.cpp)
target_link_libraries(firmware flower)
"""
MAIN = """
#include "flower.h"
#include "flower_serial.h"
int other(const float *x);
int main(int argc, char **argv) {
    const float x[] = {6.5f, 3.0f, 5.8f, 2.2f};
    if (argc > 5 && argv[5]) flower_serial_poll();
    return !(flower_self_test() && flower_predict(x) == FLOWER_CLASS_VIRGINICA && other(x) == FLOWER_CLASS_VIRGINICA);
}
"""
OTHER = '#include "flower.h"\nextern "C" int other(const float *x) { return flower_predict(x); }\n'
ARM = [
    "-DCMAKE_SYSTEM_NAME=Generic",
    "-DCMAKE_C_COMPILER=arm-none-eabi-gcc",
    "-DCMAKE_CXX_COMPILER=arm-none-eabi-g++",
    "-DCMAKE_C_FLAGS=-mcpu=cortex-m0plus -mthumb -Wall -Wextra -Werror",
    "-DCMAKE_CXX_FLAGS=-mcpu=cortex-m0plus -mthumb",
    "-DCMAKE_EXE_LINKER_FLAGS=--specs=nosys.specs",
]


def export(data, target, output, *options):
    done = run("export", data.file, "--target", target, "-o", output, *options)
    assert done.status == 0, done.err


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("name", "precision"), [("iris", "int8"), ("diabetes", "float")])
def test_the_minimal_sketch_builds_from_the_zip_and_prints_the_answer(name, precision, example, tmp_path):
    data, libraries = example(name), tmp_path / "libraries"
    export(data, "arduino", tmp_path / "sensor.zip", "--precision", precision)
    with zipfile.ZipFile(tmp_path / "sensor.zip") as archive:
        archive.extractall(libraries)
    assert [path.name for path in libraries.iterdir()] == ["sensor"]
    assert json.loads((libraries / "sensor/library.json").read_text())["name"] == "sensor"
    sketch = build_sketch(libraries / "sensor/examples/Predict/Predict.ino", libraries, tmp_path / "build")
    with arduino("uno", tmp_path, sketch) as name, serial.Serial(name, timeout=30) as port:
        printed = port.readline().decode().strip()
    expected = data.model.predict(data.model.check_rows[:1])[0]
    assert printed == expected if precision == "int8" else float(printed) == pytest.approx(expected, rel=1e-4)


def test_the_serial_sketch_takes_long_rows_through_64_bytes_even_when_polled_slowly(example, tmp_path):
    data, libraries = example("cancer"), tmp_path / "libraries"
    libraries.mkdir()
    export(data, "arduino", libraries / "tumour", "--precision", "int16")
    sketch = libraries / "tumour/examples/SerialResponder/SerialResponder.ino"
    sketch.write_text(sketch.read_text().replace("_poll();", "_poll(); delay(30);"))
    with arduino("uno", tmp_path, build_sketch(sketch, libraries, tmp_path / "build")) as port:
        result = verify_board(data.model, data.X[:5], port=port)
    assert (result.agreement, result.self_test) == (1.0, True)


@pytest.mark.parametrize("options", [[], ARM], ids=["host", "arm"])
def test_cmake_builds_a_program_of_two_files(options, example, tmp_path):
    require_tools("cmake", "make", "c++", "arm-none-eabi-g++")
    export(example("iris"), "cmake", tmp_path / "flower", "--precision", "int16")
    for name, text in {"CMakeLists.txt": FIRMWARE, "main.c": MAIN, "other.cpp": OTHER}.items():
        (tmp_path / name).write_text(text)
    subprocess.run(["cmake", "-B", "build", *options], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=tmp_path, check=True)
    if not options:
        subprocess.run([tmp_path / "build/firmware"], check=True)
    listing = subprocess.check_output(["nm", tmp_path / "build/firmware"], text=True).splitlines()
    tables = [line.split()[-1] for line in listing if "flower_impl_vector_table" in line]
    assert len(tables) == 1


def test_exporting_again_replaces_only_what_svmkit_wrote(example, tmp_path):
    folder = tmp_path / "library"
    export(example("iris"), "arduino", folder, "--name", "old")
    (folder / "src/mine.h").write_text("mine")
    (folder / "src/old_serial.c").write_text("edited")
    export(example("cancer"), "arduino", folder, "--name", "later")
    export(example("cancer"), "arduino", tmp_path / "fresh", "--name", "later")
    assert contents(folder) == contents(tmp_path / "fresh") | {"src/mine.h": b"mine", "src/old_serial.c": b"edited"}


@pytest.mark.parametrize("exported_before", [True, False])
def test_a_users_file_in_the_way_stops_the_export_before_any_change(exported_before, example, tmp_path):
    if exported_before:
        export(example("iris"), "cmake", tmp_path, "--name", "m")
    (tmp_path / "src").mkdir(exist_ok=True)
    (tmp_path / "src/m_serial.c").write_text("mine")
    before = contents(tmp_path)
    done = run("export", example("cancer").file, "--target", "cmake", "-o", tmp_path, "--name", "m")
    assert (done.status, contents(tmp_path)) == (1, before)
    assert "m_serial.c has been edited, or is not svmkit's" in done.err


def test_a_file_is_never_replaced_by_a_folder(example, tmp_path):
    (tmp_path / "model").write_text("mine")
    done = run("export", example("iris").file, "--target", "arduino", "-o", tmp_path / "model")
    assert (done.status, contents(tmp_path)) == (1, {"model": b"mine"})


def test_one_model_gives_one_archive(example, tmp_path):
    archives = []
    for _ in range(2):
        export(example("iris"), "arduino", tmp_path / "iris.zip")
        archives.append((tmp_path / "iris.zip").read_bytes())
    assert archives[0] == archives[1]
    assert {entry.date_time[0] for entry in zipfile.ZipFile(tmp_path / "iris.zip").infolist()} == {1980}


@pytest.mark.parametrize("target", ["arduino", "cmake"])
def test_no_package_can_hide_a_header_that_the_c_library_includes(target, example, tmp_path):
    require_tools("gcc")
    source = "".join(f"#include <{name}.h>\n" for name in ("math", "time", "string", "stdlib", "stdio", "stdint"))
    included = subprocess.run(["gcc", "-xc", "-M", "-"], input=source, capture_output=True, text=True).stdout
    names = set(re.findall(r"include/(\w+)\.h", included))
    assert {"math", "time", "string"} <= names
    for name in (*names, "Arduino", "MATH"):
        done = run("export", example("iris").file, "--target", target, "-o", tmp_path / name)
        assert done.status == 1 and f"--name {name}_model" in done.err
    assert not list(tmp_path.iterdir())
