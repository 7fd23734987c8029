/* The one function that a rig measures. */
#include <stdint.h>

#define RIG_INPUTS {{ call.n_inputs }}
#define RIG_RESULTS {{ call.n_results }}
typedef {{ call.takes }} rig_input;
typedef {{ call.result_type }} rig_result;

{% if call.stream %}
/* A stream's two calls stay functions, so that each can be timed. */
#define RIG_APART __attribute__((noinline))
typedef {{ "int32_t" if call.stream.suffix else "float" }} rig_sample;
void rig_reset(void);
int rig_push(const rig_sample *sample);
{{ call.gives }} rig_answer(void);

{% endif %}
{% if call.n_outputs %}
void rig_call(const rig_input *x, rig_result *out);
#define RIG_CALL(x, out) rig_call(x, out)
{% else %}
{{ call.gives }} rig_call(const rig_input *x);
#define RIG_CALL(x, out) ((out)[0] = rig_call(x))
{% endif %}
