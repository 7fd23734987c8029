/* Answers rows over a serial line with the model in {{ name }}.h. `svmkit verify --port` talks to it, and so can you:
 * send one row of numbers, separated by commas, at {{ baud }} baud.
 *
 *     static const {{ name }}_serial_hooks hooks = {my_read, my_write, my_micros};
 *     {{ name }}_serial_begin(&hooks);
 *     for (;;) {{ name }}_serial_poll();
 */
#ifndef {{ NAME }}_SERIAL_H
#define {{ NAME }}_SERIAL_H

#include <stdint.h>

#define {{ NAME }}_SERIAL_BAUD {{ baud }}UL

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int (*read_byte)(void);         /* the next byte received, or -1 at once if there is none */
    void (*write_byte)(uint8_t);    /* may wait until there is room */
    uint32_t (*microseconds)(void); /* from any start; may wrap at 2^32 */
} {{ name }}_serial_hooks;

/* Runs the self-test and reports it. The hooks must outlive every later call. */
void {{ name }}_serial_begin(const {{ name }}_serial_hooks *hooks);

/* Takes the bytes that have arrived, and answers each line that they complete. */
void {{ name }}_serial_poll(void);

#ifdef __cplusplus
}
#endif

#endif
