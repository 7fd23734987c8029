/* An Arduino in simavr, with its UART on a pty whose master side is standard input.
 *
 *     arduino_board MCU FLASH.bin BOOTLOADER_ADDRESS
 *
 * Like the real board it resets into its bootloader whenever the port is opened, and it never runs faster than real
 * time. A pty carries no DTR, so avrdude's reset is recognised by the byte with which it starts.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

#define CYCLES_PER_MILLISECOND 16000
#define MCUSR_ADDRESS 0x54
#define EXTERNAL_RESET 2
#define STK500_SYNC 0x30
#define STK500V2_START 0x1B

static int uart_has_room;

static void on_byte(avr_irq_t *irq, uint32_t value, void *unused)
{
    uint8_t byte = value;
    if (write(0, &byte, 1) < 0) return;
}

static void on_flow(avr_irq_t *irq, uint32_t value, void *room)
{
    if (value) uart_has_room = room != NULL;
}

static avr_irq_t *uart(avr_t *avr, int line) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), line); }

static void reset(avr_t *avr)
{
    uint32_t flags = 0; /* no echo to the console, and no sleeping when the UART is polled */

    avr_reset(avr);
    avr->data[MCUSR_ADDRESS] = EXTERNAL_RESET;
    uart_has_room = 0;
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &flags);
}

int main(int argc, char **argv)
{
    avr_t *avr = avr_make_mcu_by_name(argv[1]);
    int was_closed = 1, n_received = 0, n_given = 0;
    static uint8_t received[1 << 22]; /* since the port was opened */

    avr_init(avr);
    avr->frequency = 1000 * CYCLES_PER_MILLISECOND;
    if (!fread(avr->flash, 1, avr->flashend + 1, fopen(argv[2], "rb"))) return 1;
    avr->codeend = avr->flashend;
    avr->reset_pc = atol(argv[3]);
    avr_irq_register_notify(uart(avr, UART_IRQ_OUTPUT), on_byte, NULL);
    avr_irq_register_notify(uart(avr, UART_IRQ_OUT_XON), on_flow, &uart_has_room);
    avr_irq_register_notify(uart(avr, UART_IRQ_OUT_XOFF), on_flow, NULL);
    for (;; usleep(1000)) {
        struct pollfd port = {0, POLLIN};
        uint8_t byte;

        poll(&port, 1, 0);
        if (port.revents & POLLHUP) {
            was_closed = 1;
            while (read(0, &byte, 1) == 1) {}
            continue;
        }
        if (was_closed) {
            reset(avr);
            was_closed = n_received = n_given = 0;
        }
        while (n_received < (int)sizeof received && read(0, &received[n_received], 1) == 1) {
            n_received++;
            if (received[0] == STK500V2_START ? n_received == 1 : received[0] == STK500_SYNC && n_received == 4) reset(avr);
        }
        /* avrdude sends two commands whose answers it throws away. Dropping them keeps a late answer, on a busy
         * computer, from being taken for the next one's. */
        if (received[0] == STK500_SYNC && n_given < 4) n_given = n_received < 4 ? n_received : 4;
        while (uart_has_room && n_given < n_received) avr_raise_irq(uart(avr, UART_IRQ_INPUT), received[n_given++]);
        for (avr_cycle_count_t end = avr->cycle + CYCLES_PER_MILLISECOND; avr->cycle < end;) {
            if (avr_run(avr) == cpu_Crashed) return 1;
        }
    }
}
