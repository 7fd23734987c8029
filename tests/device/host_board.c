/* The serial responder on a pty whose master side is standard input, behind a bad cable.
 *
 *     host_board FAULT N      at the Nth byte received: corrupt, drop, reset, silence or unplug; or none
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include "model_serial.h"

static const char *fault;
static long bytes_to_fault;
static uint32_t now;

static int fails_by(const char *kind) { return bytes_to_fault == 0 && strcmp(fault, kind) == 0; }

static int read_byte(void)
{
    uint8_t byte;

    if (read(0, &byte, 1) != 1 || fails_by("silence") || fails_by("reset")) return -1;
    bytes_to_fault--;
    if (fails_by("unplug")) exit(0);
    if (fails_by("drop")) return -1;
    return fails_by("corrupt") ? (byte == '7' ? '1' : '7') : byte;
}

static void write_byte(uint8_t byte)
{
    if (write(0, &byte, 1) < 0) return;
}

static uint32_t microseconds(void) { return now += 0x40000000u; }

int main(int argc, char **argv)
{
    static const model_serial_hooks hooks = {read_byte, write_byte, microseconds};

    fault = argv[1];
    bytes_to_fault = atol(argv[2]);
    for (;; bytes_to_fault--) {
        for (int noise = 0; noise < 256; noise++) write_byte((uint8_t)noise);
        model_serial_begin(&hooks);
        for (; !fails_by("reset"); usleep(200)) model_serial_poll();
    }
}
