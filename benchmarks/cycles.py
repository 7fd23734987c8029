"""svmkit's Cortex-M0+ cycles against those of rp2040js, an independent emulator.

`npm install rp2040js` in a folder, and then `python -m benchmarks.cycles FOLDER`.
"""

import argparse
import json
import subprocess
from pathlib import Path

from benchmarks.common import print_header, print_row, print_target
from svmkit.codegen.header import render
from svmkit.codegen.plan import make_plan
from svmkit.device import rig
from svmkit.device.calls import Calls
from tests.codegen.synthetic import any_model, any_small_model

CPU = "cortex-m0plus"
# The image is linked at address 0, so it takes the boot ROM's place. That emulator charges nothing to push LR.
SCRIPT = """
const { RP2040 } = require('rp2040js');
const { flash, entry, row } = JSON.parse(require('fs').readFileSync(0));
const chip = new RP2040(), core = chip.core, input = 0x20030000, end = 0x1fff0000;
const rom = new Uint8Array(chip.bootrom.buffer);
rom.set(flash);
row.forEach((byte, at) => chip.writeUint8(input + at, byte));
core.registers[0] = input; core.SP = input; core.LR = end | 1; core.PC = entry & ~1;
let cycles = 0, links = 0;
while ((core.PC & ~1) !== end) {
    links += (chip.readUint16(core.PC & ~1) >> 8) === 0xb5;
    cycles += core.executeInstruction();
}
console.log(JSON.stringify([cycles, links]));
"""
BOOT_ROM = 16384


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where rp2040js is installed")
    folder, same, n_models = parser.parse_args().folder, 0, 0
    print_header("Kernel", "Precision", "Instructions", "svmkit's cycles", "rp2040js's", "Pushes of LR")
    for seed in range(40):
        model, X, precision = (any_model, any_small_model)[seed % 2](seed)
        header, call = render(make_plan(model, precision)), Calls.of(model).predict
        with rig._compiled(header, call, CPU, ("-Os",)) as built:
            image = built.link_alone()
        if len(image.flash) <= BOOT_ROM:
            job = {"flash": list(image.flash), "entry": image.entry, "row": list(call.encode(X[:1]).tobytes())}
            done = subprocess.run(
                ["node", "-e", SCRIPT], input=json.dumps(job), cwd=folder, text=True, capture_output=True
            )
            (cycles, links), [own] = json.loads(done.stdout), rig.run(header, call, X[:1], CPU).work
            print_row(model.kernel.name, precision, own.instructions, own.cycles, cycles, links)
            same, n_models = same + (own.cycles == cycles + links), n_models + 1
    print_target(f"Of {n_models} models, those whose cycles are equal once LR is charged", same, n_models)


if __name__ == "__main__":
    main()
