/* The serial responder on the micro:bit v1's nRF51822, through the UART that its USB chip carries, and Timer 0. */
#include "{{ name }}_serial.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define CLOCK_START_CRYSTAL REGISTER(0x40000000u)
#define CLOCK_CRYSTAL_STARTED REGISTER(0x40000100u)
#define GPIO_SET REGISTER(0x50000508u)
#define GPIO_CONFIGURE(pin) REGISTER(0x50000700u + 4u * (pin))
#define UART_START_RX REGISTER(0x40002000u)
#define UART_START_TX REGISTER(0x40002008u)
#define UART_RX_READY REGISTER(0x40002108u)
#define UART_TX_READY REGISTER(0x4000211Cu)
#define UART_ENABLE REGISTER(0x40002500u)
#define UART_TX_PIN REGISTER(0x4000250Cu)
#define UART_RX_PIN REGISTER(0x40002514u)
#define UART_RX REGISTER(0x40002518u)
#define UART_TX REGISTER(0x4000251Cu)
#define UART_BAUD REGISTER(0x40002524u)
#define TIMER_START REGISTER(0x40008000u)
#define TIMER_CAPTURE REGISTER(0x40008040u)
#define TIMER_WIDTH REGISTER(0x40008508u)
#define TIMER_PRESCALER REGISTER(0x40008510u)
#define TIMER_CAPTURED REGISTER(0x40008540u)

enum { TX_PIN = 24, RX_PIN = 25, PIN_INPUT = 0, PIN_OUTPUT = 1, BAUD_115200 = 0x01D7E000, WIDTH_32_BITS = 3 };

extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

static uint32_t microseconds(void)
{
    TIMER_CAPTURE = 1;
    return TIMER_CAPTURED;
}

static int read_byte(void)
{
    if (!UART_RX_READY) return -1;
    UART_RX_READY = 0;
    return (int)(UART_RX & 255u);
}

static void write_byte(uint8_t byte)
{
    UART_TX_READY = 0;
    UART_TX = byte;
    while (!UART_TX_READY) {}
}

void reset(void)
{
    static const {{ name }}_serial_hooks hooks = {read_byte, write_byte, microseconds};

    for (uint32_t *to = data_start, *from = data_image; to < bss_end; to++) *to = to < data_end ? *from++ : 0u;
    CLOCK_START_CRYSTAL = 1; /* the internal oscillator is too loose for a UART */
    while (!CLOCK_CRYSTAL_STARTED) {}
    GPIO_SET = 1u << TX_PIN;
    GPIO_CONFIGURE(TX_PIN) = PIN_OUTPUT;
    GPIO_CONFIGURE(RX_PIN) = PIN_INPUT;
    UART_TX_PIN = TX_PIN;
    UART_RX_PIN = RX_PIN;
    UART_BAUD = BAUD_115200;
    UART_ENABLE = 4;
    UART_START_RX = 1;
    UART_START_TX = 1;
    TIMER_WIDTH = WIDTH_32_BITS;
    TIMER_PRESCALER = 4; /* 16 MHz / 2^4 */
    TIMER_START = 1;
    {{ name }}_serial_begin(&hooks);
    for (;;) {{ name }}_serial_poll();
}

static void halt(void)
{
    for (;;) {}
}

/* The micro:bit's drive looks at the first four entries to recognise a program. No interrupt is ever enabled. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, halt, halt}};
