/* Runs as many rows as the argument says from the file "rows" into the file "results". */
#include <stdio.h>
#include <stdlib.h>
#include "call.h"

int main(int argc, char **argv)
{
    /* Exactly sized, so that a sanitizer sees any access past the ends. */
    static rig_input x[RIG_INPUTS ? RIG_INPUTS : 1];
    static rig_result out[RIG_RESULTS];
    FILE *rows = fopen("rows", "rb"), *results = fopen("results", "wb");

    if (argc != 2 || !rows || !results) return 1;
    for (long left = atol(argv[1]); left > 0; left--) {
        if (fread(x, sizeof x[0], RIG_INPUTS, rows) != RIG_INPUTS) return 1;
        RIG_CALL(x, out);
        if (fwrite(out, sizeof out, 1, results) != 1) return 1;
    }
    return fclose(rows) || fclose(results);
}
