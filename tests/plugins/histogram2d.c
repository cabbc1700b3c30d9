/* A weighted 2-D histogram of binary records: a row for each bin of x, a vector of the bins
 * of y. */
#include <rankfold.h>

enum { BINS = 8, HEADER_BYTES = 16 };

typedef struct {
    float x, y; /* those outside [0, 1) are left out */
    double weight;
} event;

static void map(rf_task *task, const rf_batch *in)
{
    for (size_t row = 0; row < in->rows; row++) {
        event one;
        memcpy(&one, rf_texts(in, 0)[row].data, sizeof one);
        if (!(one.x >= 0 && one.x < 1 && one.y >= 0 && one.y < 1))
            continue;
        double weights[BINS] = {};
        weights[(int)(one.y * BINS)] = one.weight;
        rf_emit(task, (int)(one.x * BINS), ((rf_vector){weights, BINS}));
    }
}

RF_JOB(.summary = "Fill a 2-D histogram from binary events",
       .record = RF_BYTES(sizeof(event), HEADER_BYTES), .map = map, .key = "x int",
       .values = "weights vector[8]", .reduce = "sum(weights) as weights");
