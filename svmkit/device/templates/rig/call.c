/* The header's function under a name that the linker can see. The compiler inlines it, so this wrapper is free. */
#include "header.h"
#include "call.h"

{% if call.stream %}
{% set name, suffix = call.stream.name, call.stream.suffix %}
static {{ name }}_state state;
{% if call.stream.detects %}
static uint32_t sum;
{% endif %}

void rig_reset(void)
{
    {{ name }}_reset(&state);
{% if call.stream.detects %}
    sum = 0u;
{% endif %}
}

RIG_APART int rig_push(const rig_sample *sample) { return {{ name }}_push{{ suffix }}(&state, sample); }

RIG_APART {{ call.gives }} rig_answer(void)
{
{% if call.stream.detects %}
    sum = (sum * 31u) + (2u * (uint32_t)({{ name }}_detect{{ suffix }}(&state) + 1));
    return (int32_t)(sum >> 1);
{% else %}
    return {{ name }}_predict_stream{{ suffix }}(&state);
{% endif %}
}
{% if core.family != "avr" %}

{{ call.gives }} rig_call(const rig_input *x)
{
    {{ call.gives }} answer = 0;

    rig_reset();
    for (const rig_input *end = x + RIG_INPUTS; x != end; x += {{ call.n_held }}) {
        if (rig_push(x)) answer = rig_answer();
    }
    return answer;
}
{% endif %}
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
