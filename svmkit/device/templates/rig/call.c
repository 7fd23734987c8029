/* The header's function under a name that the linker can see. The compiler inlines it, so this wrapper is free. */
#include "header.h"
#include "call.h"

{% macro push(sample) %}
{% set name = call.stream.name %}
{% if call.stream.detects %}
if ({{ name }}_push(&state, {{ sample }})) sum = (sum * 31u) + (2u * (uint32_t)({{ name }}_detect(&state) + 1));
{%- else %}
(void){{ name }}_push(&state, {{ sample }});
{%- endif %}
{% endmacro %}
{% if call.stream and core.family == "avr" %}
{% set name = call.stream.name %}
{{ call.gives }} rig_call(uint32_t window)
{
    static {{ name }}_state state;
    rig_input sample[{{ call.n_held }}];
{% if call.stream.detects %}
    uint32_t sum = 0u;
{% endif %}

    {{ name }}_reset(&state);
    for (uint{{ 32 if call.n_inputs > 65535 else 16 }}_t left = {{ call.n_inputs // call.n_held }}u; left != 0u; left--) {
#if FLASHEND > 0xFFFF
        memcpy_PF(sample, window, sizeof sample);
#else
        memcpy_P(sample, (const void *)(uint16_t)window, sizeof sample);
#endif
        window += sizeof sample;
{% if call.takes == "float" %}
        {{ push("sample") }}
{% else %}
        float readings[{{ call.n_held }}];
        for (uint8_t axis = 0u; axis < {{ call.n_held }}u; axis++) readings[axis] = sample[axis];
        {{ push("readings") }}
{% endif %}
    }
    return {{ "(int32_t)(sum >> 1)" if call.stream.detects else name ~ "_predict_stream(&state)" }};
}
{% elif call.stream and call.stream.detects %}
{{ call.gives }} rig_call(const rig_input *x)
{
    static {{ call.stream.name }}_state state;
    uint32_t sum = 0u;

    {{ call.stream.name }}_reset(&state);
    for (const rig_input *end = x + RIG_INPUTS; x != end; x += {{ call.n_held }}) {
        {{ push("x") }}
    }
    return (int32_t)(sum >> 1);
}
{% elif call.n_outputs %}
void rig_call(const rig_input *x, rig_result *out) { {{ call.function }}(x, out); }
{% elif call.n_inputs %}
{{ call.gives }} rig_call(const rig_input *x) { return {{ call.function }}(x); }
{% else %}
{{ call.gives }} rig_call(const rig_input *x) { (void)x; return {{ call.function }}(); }
{% endif %}
{% if core.family == "riscv" %}

#if !__STDC_HOSTED__ && !defined(__clang__)
/* GCC may call these two even with no C library. They are linked, and counted, only if it does. */
void *memset(void *to, int value, __SIZE_TYPE__ size)
{
    for (__SIZE_TYPE__ i = 0; i < size; i++) ((unsigned char *)to)[i] = (unsigned char)value;
    return to;
}

void *memcpy(void *to, const void *from, __SIZE_TYPE__ size)
{
    for (__SIZE_TYPE__ i = 0; i < size; i++) ((unsigned char *)to)[i] = ((const unsigned char *)from)[i];
    return to;
}
#endif
{% endif %}
