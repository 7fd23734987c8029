/* Calls every function of model.h on rows from files, and writes each result as a double. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

static void put(double value) { fwrite(&value, sizeof value, 1, stdout); }

int main(void)
{
    /* On the heap and of the exact size, so that the address sanitizer sees any overrun. */
    float *x = malloc(sizeof(float) * MODEL_N_FEATURES), *scores = malloc(sizeof(float) * MODEL_N_SCORES);
    int32_t *q = malloc(4 * MODEL_N_FEATURES), *fixed = malloc(4 * MODEL_N_SCORES);
    FILE *floats = fopen("floats", "rb"), *integers = fopen("integers", "rb");

    put(model_self_test());
    while (fread(x, sizeof(float), MODEL_N_FEATURES, floats) && fread(q, 4, MODEL_N_FEATURES, integers)) {
        put(model_predict(x));
        put(model_in_range(x));
        model_scores(x, scores);
        for (int s = 0; s < MODEL_N_SCORES; s++) put(scores[s]);
#if PROBABILITIES
        float probabilities[MODEL_N_CLASSES];
        model_probabilities(x, probabilities);
        for (int c = 0; c < MODEL_N_CLASSES; c++) put(probabilities[c]);
#endif
#ifdef MODEL_SCORE_SHIFT
        put(model_predict_fixed(q));
        put(model_in_range_fixed(q));
        model_scores_fixed(q, fixed);
        for (int s = 0; s < MODEL_N_SCORES; s++) put(fixed[s]);
        model_quantize(x, q);
        for (int j = 0; j < MODEL_N_FEATURES; j++) put(q[j]);
#endif
    }
    free(x), free(scores), free(q), free(fixed), fclose(floats), fclose(integers);
    return 0;
}
