/* One line in, one line out:
 *
 *     ?               svmkit {{ protocol }} FINGERPRINT PRECISION self-test passed   (or FAILED); also sent at start
 *     5.1, 3.5, ...   the answer and the time that it took, as text
 *     #WORD...        =ANSWER MICROSECONDS CRC, with no spaces
 *
 * A word is 32 bits as 8 hexadecimal digits, so floats arrive exactly. A dot is sent after every {{ words_per_piece }} words
 * of a {{ "sample" if call.stream else "row" }} and at its end, and a sender that waits for it cannot overflow a 64-byte buffer.
 * The CRC-32 covers the words received and the two sent.
 */
#include "{{ name }}_serial.h"
#include "{{ name }}.h"

#define N_INPUTS {{ call.n_inputs }}u
#define N_HELD {{ call.n_held }}u{{ " /* one sample: a whole window may not fit in RAM */" if call.stream }}
#define WORDS_PER_PIECE {{ words_per_piece }}u

typedef union {
    uint32_t bits;
    float value;
} word;

static const {{ name }}_serial_hooks *port;
static uint8_t self_test_passed;
static float row[N_HELD];
{% if call.stream %}
static {{ name }}_state stream;
{% endif %}

/* The line so far. Bytes are parsed as they come, so that a long line needs no buffer. */
static struct {
    char first;
    uint8_t spoiled;
    unsigned held;
    uint32_t count;
    uint32_t microseconds;
    uint32_t crc;
} line;

/* The number so far: digits * 10^(shift + exponent), with the signs kept apart. */
static struct {
    uint32_t digits;
    int16_t shift, exponent;
    uint8_t length, started, negative, after_point, in_exponent, exponent_negative;
} number;

static void write_text(const char *text)
{
    while (*text != '\0') port->write_byte((uint8_t)*text++);
}

static void write_decimal(uint32_t value)
{
    uint32_t place = 1u;
    while (value / place >= 10u) place *= 10u;
    for (; place != 0u; place /= 10u) port->write_byte((uint8_t)('0' + value / place % 10u));
}

static void add_to_crc(uint32_t bits)
{
    line.crc ^= bits;
    for (uint8_t i = 0u; i < 32u; i++) line.crc = (line.crc >> 1) ^ ((line.crc & 1u) != 0u ? 0xEDB88320u : 0u);
}

static void write_word(uint32_t bits)
{
    add_to_crc(bits);
    for (uint8_t i = 0u; i < 8u; i++, bits <<= 4) {
        uint8_t digit = (uint8_t)(bits >> 28);
        port->write_byte((uint8_t)(digit < 10u ? '0' + digit : 'a' - 10 + digit));
    }
}

{% if call.gives == "float" %}
/* Six digits, as 23.4500 or 0.0234500 or 234500e3. */
static void write_answer(float value)
{
    int decimals = 0;
    uint32_t digits;

    if (value < 0.0f) {
        port->write_byte('-');
        value = -value;
    }
    for (; value >= 999999.5f && decimals > -40; decimals--) value /= 10.0f;
    for (; value > 0.0f && value < 99999.95f; decimals++) value *= 10.0f;
    if (!(value < 1e6f)) {
        write_text("overflow");
        return;
    }
    digits = (uint32_t)(value + 0.5f);
    if (decimals > 0 && decimals <= 9) {
        uint32_t place = 1u;
        while (decimals-- > 0) place *= 10u;
        write_decimal(digits / place);
        port->write_byte('.');
        while ((place /= 10u) != 0u) write_decimal(digits / place % 10u);
        return;
    }
    write_decimal(digits);
    if (decimals != 0) {
        write_text(decimals > 0 ? "e-" : "e");
        write_decimal((uint32_t)(decimals > 0 ? decimals : -decimals));
    }
}
{% else %}
static void write_answer(int index)
{
    char text[{{ NAME }}_LABEL_SIZE];

    {{ name }}_label_copy(index, text);
    write_text(text);
}
{% endif %}

static void write_greeting(void)
{
    write_text("\r\nsvmkit {{ protocol }} ");
    write_word({{ NAME }}_FINGERPRINT);
    write_text(" {{ precision }} self-test ");
    write_text(self_test_passed != 0u ? "passed" : "FAILED");
}

static void clear(void *state, uint8_t size)
{
    while (size-- != 0u) ((uint8_t *)state)[size] = 0u;
}

static void store(float value)
{
    row[line.held++] = value;
    line.count++;
    if (line.held == N_HELD) {
{% if call.stream %}
        uint32_t start = port->microseconds();
        if (line.count == N_HELD) {{ name }}_reset(&stream);
        (void){{ name }}_push(&stream, row);
        line.microseconds += port->microseconds() - start;
{% endif %}
        line.held = 0u;
    }
    clear(&number, sizeof number);
}

static void take_exact(char c)
{
    word next;

    /* Any other character makes a wrong word, which the sender sees in the CRC. */
    number.digits = (number.digits << 4) | (uint8_t)((c <= '9' ? c : c + 9) & 15);
    if (++number.length < 8u) return;
    next.bits = number.digits;
    add_to_crc(next.bits);
    store(next.value);
    if (line.held % WORDS_PER_PIECE == 0u) port->write_byte('.');
}

static void end_typed_number(void)
{
    int power = number.shift + (number.exponent_negative != 0u ? -number.exponent : number.exponent);
    float scale = 1.0f, square = 10.0f, value = (float)number.digits;

    if (number.length == 0u) line.spoiled = 1u;
    for (int left = power < 0 ? -power : power; left != 0 && number.digits != 0u; left /= 2, square *= square) {
        if (left % 2 != 0) scale *= square;
    }
    value = power < 0 ? value / scale : value * scale;
    store(number.negative != 0u ? -value : value);
}

static void take_typed_digit(uint8_t digit)
{
    number.length = 1u;
    if (number.in_exponent != 0u) {
        if (number.exponent < 100) number.exponent = (int16_t)(number.exponent * 10 + digit);
    } else if (number.shift < -100 || number.shift > 100) {
        line.spoiled = 1u;
    } else if (number.digits < 100000000u) {
        number.digits = number.digits * 10u + digit;
        if (number.after_point != 0u) number.shift--;
    } else if (number.after_point == 0u) {
        number.shift++;
    }
}

static void take_typed(char c)
{
    if (c == ',' || c == ' ' || c == '\t') {
        if (number.started != 0u) end_typed_number();
        return;
    }
    number.started = 1u;
    if (c >= '0' && c <= '9') {
        take_typed_digit((uint8_t)(c - '0'));
    } else if ((c == '-' || c == '+') && number.length == 0u) {
        *(number.in_exponent != 0u ? &number.exponent_negative : &number.negative) = (uint8_t)(c == '-');
    } else if (c == '.' && number.after_point == 0u && number.in_exponent == 0u) {
        number.after_point = 1u;
    } else if ((c == 'e' || c == 'E') && number.length != 0u && number.in_exponent == 0u) {
        number.in_exponent = 1u;
        number.length = 0u;
    } else {
        line.spoiled = 1u;
    }
}

static void answer_row(void)
{
    uint32_t start = port->microseconds();
    volatile {{ call.gives }} answer = {{ name ~ "_predict_stream(&stream)" if call.stream else call.function ~ "(row)" }}; /* volatile keeps the work between the two readings */
    uint32_t elapsed = line.microseconds + (port->microseconds() - start);

    if (line.first == '#') {
        word result;
        result.{{ "value = answer" if call.gives == "float" else "bits = (uint32_t)answer" }};
        port->write_byte('=');
        write_word(result.bits);
        write_word(elapsed);
        write_word(~line.crc);
    } else {
        write_answer(answer);
        write_text(" (");
        write_decimal(elapsed);
        write_text(" us)");
    }
}

static void end_line(void)
{
    if (number.started != 0u) end_typed_number();
    if (line.first == '?') {
        write_greeting();
    } else if (line.count != N_INPUTS || line.spoiled != 0u) {
        write_text("error: send {{ call.n_inputs }} numbers");
    } else {
        answer_row();
    }
    write_text("\r\n");
    clear(&line, sizeof line);
    clear(&number, sizeof number);
}

void {{ name }}_serial_begin(const {{ name }}_serial_hooks *hooks)
{
    port = hooks;
    self_test_passed = (uint8_t)({{ name }}_self_test() != 0);
    line.first = '?';
    end_line();
}

void {{ name }}_serial_poll(void)
{
    int byte;

    while ((byte = port->read_byte()) >= 0) {
        char c = (char)byte;
        if (c == '\n' || c == '\r') {
            if (line.first != '\0') end_line();
        } else if (line.first == '#') {
            take_exact(c);
        } else {
            if (line.first == '\0') line.first = c;
            if (line.first == '#') line.crc = 0xFFFFFFFFu;
            else take_typed(c);
        }
    }
}
