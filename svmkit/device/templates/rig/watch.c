
/* A header's alarm and baseline, in the forms that a rig can call. A rig may look inside them, as firmware must not. */
{% set stream = "_stream" if window else "" %}
{% set learn = "model_learn_stream(state)" if window else "model_learn(&state->baseline, x)" %}
{% set judge = ("model_judge_stream(state)" if window else "model_judge(&state->baseline, x)") if adapts else "model_predict_stream(state)" if window else "model_predict(x)" %}
{% set answer = judge if not alarm else "model_detect(state)" if window else "model_detect(state, x)" %}
{% if window or alarm %}
typedef model_state watch_state;
{% else %}
typedef struct { model_baseline baseline; } watch_state;
{% endif %}
{% if adapts %}
#define WATCH_WORDS (sizeof(model_baseline) / 4u)
typedef union { model_baseline baseline; int32_t words[WATCH_WORDS]; } watch_words;
{% endif %}
{% if use == "run" %}

/* In: whether to learn, then a row or a window. Out: the verdict, the alarm, the furthest feature and the baseline. */
static void watch_step(const float *in, int32_t *out)
{
    static watch_state kept;
    watch_state *state = &kept;
    const float *x = &in[1];
{% if window %}
    /* The windows need not follow on from each other, so each is pushed into a state that has only what lasts. */
    static watch_state before;
    before = kept;
    model_reset(state);
{% if alarm %}
    kept.alarm = before.alarm;
{% endif %}
    while (!model_push(state, x)) x += MODEL_N_AXES;
{% endif %}
{% if adapts %}
    if (in[0] != 0.0f) (void){{ learn }};
    for (unsigned i = 0u; i < WATCH_WORDS; i++) out[3u + i] = ((watch_words){kept.baseline}).words[i];
    if (in[0] != 0.0f) return;
{% endif %}
    out[0] = {{ judge }};
    out[1] = {{ answer }};
    out[2] = model_furthest{{ stream }}({{ "state" if window else "&state->baseline, x" if adapts else "x" }});
}
{% elif use == "step" %}

/* In: whether to learn, a baseline, and features. Out: the status or the verdict, and the baseline. */
static void watch_step(const int32_t *in, int32_t *out)
{
    watch_words own;
    {{ "int32_t" if suffix else "float" }} x[MODEL_N_FEATURES];
    for (unsigned i = 0u; i < WATCH_WORDS; i++) own.words[i] = ((const volatile int32_t *)in)[1u + i];
    for (unsigned j = 0u; j < MODEL_N_FEATURES; j++) {
        x[j] = {{ "" if suffix else "model_impl_from_bits" }}(((const volatile int32_t *)in)[1u + WATCH_WORDS + j]);
    }
    out[0] = in[0] ? model_learn{{ suffix }}(&own.baseline, x) : model_judge{{ suffix }}(&own.baseline, x);
    for (unsigned i = 0u; i < WATCH_WORDS; i++) ((volatile int32_t *)out)[1u + i] = own.words[i];
}
{% else %}

/* What firmware links: learning if there is any, and the answer. */
{% if adapts %}
static volatile uint8_t watch_learns;
{% endif %}

static void watch_reset(watch_state *state)
{
{% if window or alarm %}
    model_reset(state);
{% endif %}
{% if adapts and use != "size" %}
    /* As if it had learnt, so that no call returns early. */
    watch_learns = {{ (use == "learning") | int }}u;
    state->baseline.count = {{ count }}u;
    for (unsigned j = 0u; j <= MODEL_N_FEATURES; j++) {
        state->baseline.centre[j] = 0;
        state->baseline.spread[j] = model_impl_usual_spread(j);
    }
    state->baseline.check = {{ check }}u;
{% endif %}
}

{% if window %}
#define watch_push model_push
static int watch_predict_stream(watch_state *state)
{
{% else %}
static int watch_predict(const float *x)
{
    static watch_state kept;
    watch_state *state = &kept;
{% if adapts and use != "size" %}
    watch_reset(state);
{% else %}
    (void)watch_reset;
{% endif %}
{% endif %}
    return {{ "watch_learns ? " ~ learn ~ " : " if adapts else "" }}{{ answer }};
}
{% endif %}
