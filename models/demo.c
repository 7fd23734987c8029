/* Reads an iris's four measurements from each line, and prints its species and scores. */
#include <stdio.h>

#include "iris.h"

int main(void)
{
    float x[IRIS_N_FEATURES], scores[IRIS_N_SCORES];
    while (scanf("%f %f %f %f", &x[0], &x[1], &x[2], &x[3]) == IRIS_N_FEATURES) {
        iris_scores(x, scores);
        printf("%s %.9g %.9g %.9g\n", iris_label(iris_predict(x)), scores[0], scores[1], scores[2]);
    }
    return 0;
}
