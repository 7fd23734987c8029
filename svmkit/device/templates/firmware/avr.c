/* The serial responder on a 16 MHz ATmega, through UART 0 and Timer 1. */
#include <avr/interrupt.h>
#include <avr/wdt.h>
#include <util/atomic.h>
#include "{{ name }}_serial.h"

#define CLOCK_HZ 16000000UL

static volatile uint32_t wrapped_microseconds;

/* The timer ticks twice a microsecond, so it wraps every 32,768. */
ISR(TIMER1_OVF_vect) { wrapped_microseconds += 32768u; }

static uint32_t microseconds(void)
{
    uint32_t now;
    ATOMIC_BLOCK(ATOMIC_FORCEON) {
        uint16_t ticks = TCNT1;
        now = wrapped_microseconds + ticks / 2u;
        if ((TIFR1 & _BV(TOV1)) && ticks < 0x8000u) now += 32768u; /* it wrapped just now */
    }
    return now;
}

static int read_byte(void) { return (UCSR0A & _BV(RXC0)) ? UDR0 : -1; }

static void write_byte(uint8_t byte)
{
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = byte;
}

int main(void)
{
    static const {{ name }}_serial_hooks hooks = {read_byte, write_byte, microseconds};

    MCUSR = 0; /* a bootloader may leave the watchdog running */
    wdt_disable();
    UCSR0A = _BV(U2X0);
    UBRR0 = (CLOCK_HZ / 4u / {{ NAME }}_SERIAL_BAUD - 1u) / 2u;
    UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
    UCSR0B = _BV(RXEN0) | _BV(TXEN0);
    TCCR1A = 0;
    TCCR1B = _BV(CS11);
    TIMSK1 = _BV(TOIE1);
    sei();
    {{ name }}_serial_begin(&hooks);
    for (;;) {{ name }}_serial_poll();
}
