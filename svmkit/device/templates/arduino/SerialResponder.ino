// Runs the model's self-test, then answers rows. Type {{ call.n_inputs }} numbers into the Serial Monitor ({{ baud }} baud, Newline),
// or close the monitor and check a whole file: svmkit verify MODEL DATA --port PORT
#include <{{ name }}_serial.h>
#if defined(USE_TINYUSB)  // on Adafruit's nRF52 core, Serial comes from this library
#include <Adafruit_TinyUSB.h>
#endif

int readByte() { return Serial.read(); }
void writeByte(uint8_t value) { Serial.write(value); }
uint32_t microseconds() { return micros(); }

const {{ name }}_serial_hooks hooks = {readByte, writeByte, microseconds};

void setup() {
  Serial.begin({{ NAME }}_SERIAL_BAUD);
  {{ name }}_serial_begin(&hooks);
}

void loop() {
  {{ name }}_serial_poll();
}
