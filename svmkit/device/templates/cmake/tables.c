/* The one copy of the model's tables, for programs built with {{ NAME }}_SHARED_TABLES defined. */
#define {{ NAME }}_DEFINE_TABLES
#include "{{ name }}.h"
