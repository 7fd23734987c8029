// Press the button while the machine runs normally. The board learns that, keeps it in EEPROM, and then watches.
#include <{{ name }}.h>
#include <EEPROM.h>
#if defined(USE_TINYUSB)  // on Adafruit's nRF52 core, Serial comes from this library
#include <Adafruit_TinyUSB.h>
#endif
#if defined(ESP32) || defined(ESP8266) || defined(ARDUINO_ARCH_RP2040)
#define EEPROM_IS_IN_FLASH  // so it must be opened, and committed
#endif

const int BUTTON = 2;  // between this pin and ground
const int TO_LEARN = {{ to_learn }};  // {{ "windows" if window else "rows" }}; it takes at least {{ NAME }}_LEARN_AT_LEAST
{% if window %}
// The model knows only the rate at which it was trained{{ "" if window.rate else ", so put that here" }}.
{% endif %}
const unsigned long MICROSECONDS_PER_SAMPLE = {{ (1e6 / (window.rate or 100)) | round | int if window else 100000 }}UL;

{% if window or alarm %}
{{ name }}_state state;
{{ name }}_baseline &baseline = state.baseline;
{% else %}
{{ name }}_baseline baseline;
{% endif %}
bool learning;
int shown = {{ NAME }}_DAMAGED - 1;
unsigned long lastSample;

// Put your own sensors here: raw readings, in the units and the order of the training file.
void readSensors(float *readings) {
{% for _, feature in example %}
  readings[{{ loop.index0 }}] = analogRead(A0{{ " + %d" % (loop.index0 % 6) if loop.index0 % 6 else "" }});  /* {{ feature }} */
{% endfor %}
}

void setup() {
  Serial.begin({{ baud }});
  pinMode(BUTTON, INPUT_PULLUP);
  pinMode(LED_BUILTIN, OUTPUT);
#if defined(EEPROM_IS_IN_FLASH)
  EEPROM.begin(sizeof baseline);
#endif
  EEPROM.get(0, baseline);
  // An empty EEPROM counts as damaged, and so does a baseline that another model left there.
  if ({{ name }}_baseline_status(&baseline) == {{ NAME }}_DAMAGED) {{ name }}_forget(&baseline);
}

void learn({{ "" if window else "const float *readings" }}) {
  {{ name }}_learn{{ "_stream(&state)" if window else "(&baseline, readings)" }};
  if (baseline.count < TO_LEARN) return;
  EEPROM.put(0, baseline);
#if defined(EEPROM_IS_IN_FLASH)
  EEPROM.commit();
#endif
  learning = false;
{% if window or alarm %}
  {{ name }}_reset(&state);{{ "  // samples were missed while the EEPROM was written" if window else "" }}
{% endif %}
  lastSample = micros();
}

void watch({{ "" if window else "const float *readings" }}) {
{% if window %}
  int answer = {{ name }}_{{ "detect" if alarm else "judge_stream" }}(&state);
{% else %}
  int answer = {{ name }}_{{ "detect(&state" if alarm else "judge(&baseline" }}, readings);
{% endif %}
  if (answer == shown) return;
  shown = answer;
  digitalWrite(LED_BUILTIN, answer == {{ NAME }}_CLASS_ANOMALY);
  if (answer == {{ NAME }}_CLASS_NORMAL) {
    Serial.println(F("normal"));
  } else if (answer == {{ NAME }}_CLASS_ANOMALY) {
    Serial.print(F("ALARM: feature "));
    Serial.println({{ name }}_furthest{{ "_stream(&state)" if window else "(&baseline, readings)" }});  // see the {{ NAME }}_FEATURE_ constants
  } else {
    Serial.println(F("press the button to learn"));
  }
}

void loop() {
  if (digitalRead(BUTTON) == LOW && !learning) {
    {{ name }}_forget(&baseline);
    learning = true;
    shown = {{ NAME }}_NOT_READY;
    digitalWrite(LED_BUILTIN, LOW);
    Serial.println(F("learning"));
  }
  if (micros() - lastSample < MICROSECONDS_PER_SAMPLE) return;
  lastSample += MICROSECONDS_PER_SAMPLE;
  float readings[{{ call.n_held }}];
  readSensors(readings);
{% if window %}
  // If a window takes longer to judge than a sample lasts, read and push from a timer interrupt instead.
  if (!{{ name }}_push(&state, readings)) return;
{% endif %}
  if (learning) learn({{ "" if window else "readings" }});
  else watch({{ "" if window else "readings" }});
}
