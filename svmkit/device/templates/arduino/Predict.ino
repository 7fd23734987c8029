// Copy this sketch, and fill `readings` from your sensors.
#include <{{ name }}.h>

// Raw readings, in the units and the order of the training file.
float readings[{{ call.n_inputs }}] = {
{% for value, feature in example %}
  {{ value }},  /* {{ feature }} */
{% endfor %}
};

void setup() {
  Serial.begin({{ baud }});
}

void loop() {
  if (!{{ in_range.function }}(readings)) {
    Serial.println(F("These readings are far from the training data: check the sensors and the units."));
  }
{% if call.gives == "float" %}
  Serial.println({{ call.function }}(readings), 4);
{% else %}
  int answer = {{ call.function }}(readings);  // compare it with the {{ NAME }}_CLASS_ constants
  char label[{{ NAME }}_LABEL_SIZE];
  {{ name }}_label_copy(answer, label);
  Serial.println(label);
{% endif %}
  delay(1000);
}
