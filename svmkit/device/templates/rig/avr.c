/* Runs a batch of rows in simavr.
 *
 * In:  the number of rows, Timer 1's clock choice and the rows, in the EEPROM and then in the flash after this program.
 *      Windows are in the flash alone.
 * Out: per row the results, the timer's ticks, and those of a stream's pushes; then the bytes of stack used,
 *      and of RAM never touched.
 */
#include <avr/eeprom.h>
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include "call.h"

#define PAINT 0xA5

extern uint8_t __heap_start, __data_load_end;
{% if not call.stream %}
static rig_input x[RIG_INPUTS ? RIG_INPUTS : 1];
{% endif %}
static rig_result out[RIG_RESULTS];

static __attribute__((noinline)) uint8_t next_byte(void)
{
    static uint32_t position;
    uint32_t at = position++;

    if (at <= E2END) return eeprom_read_byte((const uint8_t *)(uint16_t)at);
#if FLASHEND > 0xFFFF
    return pgm_read_byte_far(pgm_get_far_address(__data_load_end) + (at - E2END - 1));
#else
    return pgm_read_byte(&__data_load_end + (uint16_t)(at - E2END - 1));
#endif
}

/* simavr prints each line that the UART is given, and needs no waiting between bytes. */
static __attribute__((noinline)) void send(const void *value, uint8_t size)
{
    UDR0 = '<';
    for (uint8_t i = 0; i < 2 * size; i++) {
        uint8_t byte = ((const uint8_t *)value)[i / 2], digit = i % 2 ? byte & 15 : byte >> 4;
        UDR0 = (uint8_t)(digit < 10 ? '0' + digit : 'a' - 10 + digit);
    }
    UDR0 = '>';
    UDR0 = '\n';
}

/* A slow clock must not wrap unseen, nor a fast one during a push. */
#define TIME(call, may_wrap) do { \
    TCNT1 = 0; \
    TIFR1 = _BV(TOV1); \
    uint16_t start = TCNT1; \
    call; \
    ticks = TCNT1 - start; \
    if (!(may_wrap) && (TIFR1 & _BV(TOV1))) ticks = 0xFFFF; \
} while (0)

int main(void)
{
    static uint16_t ticks, stack[2];
    volatile uint8_t *top = (uint8_t *)SP, *deepest;
    uint8_t rows = next_byte();

    TCCR1B = next_byte();
    UCSR0B = _BV(TXEN0);
{% if call.stream %}
    /* A window may be larger than the chip's RAM, so it is read from flash, a sample at a time. */
    for (uint32_t at = pgm_get_far_address(__data_load_end); rows--;) {
        static struct { uint32_t total; uint16_t worst; } pushes;
        static rig_sample sample[{{ call.n_held }}];
        static rig_input reading;
        static uint8_t finished;

        pushes.total = pushes.worst = 0;
        for (deepest = &__heap_start; deepest <= top; deepest++) *deepest = PAINT;
        rig_reset();
        for (uint32_t left = {{ call.n_inputs // call.n_held }}u; left != 0u; left--) {
            for (uint16_t axis = 0; axis < {{ call.n_held }}u; axis++, at += sizeof reading) {
#if FLASHEND > 0xFFFF
                memcpy_PF(&reading, at, sizeof reading);
#else
                memcpy_P(&reading, (const void *)(uint16_t)at, sizeof reading);
#endif
                sample[axis] = reading;
            }
            TIME(finished = (uint8_t)rig_push(sample), 0);
            if (left <= {{ call.stream.hop }}u) pushes.total += ticks;
            if (ticks > pushes.worst) pushes.worst = ticks;
            if (finished) TIME(out[0] = rig_answer(), TCCR1B == _BV(CS10));
        }
{% else %}
    while (rows--) {
        for (uint16_t i = 0; i != sizeof x[0] * RIG_INPUTS; i++) ((uint8_t *)x)[i] = next_byte();
        for (deepest = &__heap_start; deepest <= top; deepest++) *deepest = PAINT;
        TIME(RIG_CALL(x, out), TCCR1B == _BV(CS10));
{% endif %}
        for (deepest = &__heap_start; *deepest == PAINT; deepest++) {}
        if ((uint16_t)(top + 1 - deepest) > stack[0]) {
            stack[0] = (uint16_t)(top + 1 - deepest);
            stack[1] = (uint16_t)(deepest - &__heap_start);
        }
        for (uint16_t i = 0; i < RIG_RESULTS; i++) send(&out[i], sizeof out[i]);
        send(&ticks, sizeof ticks);
{% if call.stream %}
        send(&pushes, sizeof pushes);
{% endif %}
    }
    send(stack, sizeof stack);
    cli();
    sleep_enable();
    sleep_cpu(); /* asleep with interrupts off, which ends the simulation */
}
