/* The one function that a rig measures. */
#include <stdint.h>

#define RIG_INPUTS {{ call.n_inputs }}
#define RIG_RESULTS {{ call.n_results }}
typedef {{ call.takes }} rig_input;
typedef {{ call.result_type }} rig_result;

{% if call.stream and core.family == "avr" %}
/* A window may be larger than the chip's RAM, so it is read from this address in flash, a sample at a time. */
{{ call.gives }} rig_call(uint32_t window);
#define RIG_CALL(x, out) ((out)[0] = rig_call(x))
{% elif call.n_outputs %}
void rig_call(const rig_input *x, rig_result *out);
#define RIG_CALL(x, out) rig_call(x, out)
{% else %}
{{ call.gives }} rig_call(const rig_input *x);
#define RIG_CALL(x, out) ((out)[0] = rig_call(x))
{% endif %}
