/* An Uno in simavr, with a button on pin 2 and a sensor on its analog pins. What it prints goes to standard output.
 *
 *     button_board FLASH.bin < SCRIPT
 *
 * Each conversion takes the script's next number as its count. Before one, -1 presses the button, -2 lets it go, and
 * -3 cuts the power, which only the EEPROM survives.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

static avr_t *avr;
static int powered;

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused) { putchar(value); }

static void set_button(int level)
{
    avr_ioport_external_t pull = {.name = 'D', .mask = 1 << 2, .value = level << 2};
    avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL('D'), &pull);
    avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ('D'), 2), level);
}

static void on_conversion(avr_irq_t *irq, uint32_t value, void *unused)
{
    int count;
    do {
        if (scanf("%d", &count) != 1) exit(0);
        if (count == -1 || count == -2) set_button(count == -2);
        if (count == -3) powered = 0;
    } while (count == -1 || count == -2);
    for (int pin = 0; pin < 6 && count >= 0; pin++) {
        avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0 + pin), (count * 5000 + 1022) / 1023);
    }
}

int main(int argc, char **argv)
{
    avr = avr_make_mcu_by_name("atmega328p");
    avr_init(avr);
    avr->frequency = 16000000;
    avr->vcc = avr->avcc = avr->aref = 5000;
    if (!fread(avr->flash, 1, avr->flashend + 1, fopen(argv[1], "rb"))) return 1;
    avr->codeend = avr->flashend;
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_OUT_TRIGGER), on_conversion, NULL);
    for (;;) {
        uint32_t flags = 0; /* no echo to the console, and no sleeping when the UART is polled */

        memset(&avr->data[0x100], 0x5A, avr->ramend + 1 - 0x100);
        avr_reset(avr);
        avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
        set_button(0);
        set_button(1);
        for (powered = 1; powered;) {
            if (avr_run(avr) == cpu_Crashed) return 1;
        }
    }
}
