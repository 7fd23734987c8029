/* What a careful engineer would write by hand: float tables, one pass over the vectors, and the C library's expf.
 * One-vs-one coefficients are laid out as LIBSVM does, classes - 1 to a vector, so nothing is spent on other pairs.
 * A linear model is collapsed to one dot product for each pair, with the scaler folded in. */
#include <math.h>
#include <stdint.h>
#ifdef __AVR__
#include <avr/pgmspace.h>
#define READ(value) pgm_read_float(&(value))
#else
#define PROGMEM
#define READ(value) (value)
#endif

#define FEATURES {{ n_features }}
#define CLASSES {{ n_classes }}
#define PAIRS (CLASSES * (CLASSES - 1) / 2)

{% for name, values in tables.items() %}
static const float {{ name }}[] PROGMEM = { {{ values }} };
{% endfor %}

static inline int model_predict(const float *x)
{
    uint8_t votes[CLASSES] = {0};
    int best = 0, pair = 0;
{% if not linear %}
    static const uint16_t class_sizes[] = { {{ class_sizes }} };
    const float *vector = vectors, *alpha = alphas;
    float z[FEATURES], sums[CLASSES][CLASSES - 1] = { {0} };

    for (int j = 0; j < FEATURES; j++) z[j] = (x[j] - READ(offsets[j])) * READ(factors[j]);
    for (int c = 0; c < CLASSES; c++) {
        for (int i = 0; i < class_sizes[c]; i++) {
            float distance = 0.0f;
            for (int j = 0; j < FEATURES; j++) {
                float difference = z[j] - READ(vector[j]);
                distance += difference * difference;
            }
            float kernel = expf(-{{ gamma }} * distance);
            for (int other = 0; other < CLASSES - 1; other++) sums[c][other] += READ(alpha[other]) * kernel;
            vector += FEATURES;
            alpha += CLASSES - 1;
        }
    }
{% endif %}
    for (int a = 0; a < CLASSES; a++) {
        for (int b = a + 1; b < CLASSES; b++, pair++) {
            float score = READ(intercepts[pair]);
{% if linear %}
            for (int j = 0; j < FEATURES; j++) score += READ(weights[pair * FEATURES + j]) * x[j];
{% else %}
            score += sums[a][b - 1] + sums[b][a];
{% endif %}
            if (CLASSES == 2) return score < 0.0f;
            votes[score < 0.0f ? b : a]++;
        }
    }
    for (int c = 1; c < CLASSES; c++) {
        if (votes[c] > votes[best]) best = c;
    }
    return best;
}
