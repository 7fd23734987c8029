// Copy this sketch, and fill `readings` from your sensors.
#include <{{ name }}.h>
#if defined(USE_TINYUSB)  // on Adafruit's nRF52 core, Serial comes from this library
#include <Adafruit_TinyUSB.h>
#endif

// {{ "One sample of raw" if window else "Raw" }} readings, in the units and the order of the training file.
float readings[{{ call.n_held }}] = {
{% for value, feature in example %}
  {{ value }},  /* {{ feature }} */
{% endfor %}
};
{% if window %}

// The model knows only the rate at which it was trained{{ "" if window.rate else ", so put that here" }}.
const unsigned long MICROSECONDS_PER_SAMPLE = {{ (1e6 / (window.rate or 100)) | round | int }}UL;
unsigned long lastSample;
{{ name }}_state state;
{% endif %}

void setup() {
  Serial.begin({{ baud }});
}

void loop() {
{% if window %}
  if (micros() - lastSample < MICROSECONDS_PER_SAMPLE) return;
  lastSample += MICROSECONDS_PER_SAMPLE;
  // Read your sensors here. If a prediction takes longer than a sample, read and push from a timer interrupt instead.
  if (!{{ name }}_push(&state, readings)) return;

{% else %}
  if (!{{ in_range.function }}(readings)) {
    Serial.println(F("These readings are far from the training data: check the sensors and the units."));
  }
{% endif %}
{% set answer = name ~ ("_detect" if detects or shows_alarm else "_predict_stream") ~ "(&state)" if window else call.function ~ "(readings)" %}
{% if call.gives == "float" %}
  Serial.println({{ answer }}, 4);
{% else %}
  int answer = {{ answer }};  // compare it with the {{ NAME }}_CLASS_ constants
{% if detects %}
  if (answer == {{ NAME }}_NO_EVENT) return;
{% endif %}
  char label[{{ NAME }}_LABEL_SIZE];
  {{ name }}_label_copy(answer, label);
  Serial.println(label);
{% endif %}
{% if not window %}
  delay(1000);
{% endif %}
}
