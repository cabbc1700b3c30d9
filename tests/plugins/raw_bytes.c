/* Records of four bytes, whatever they are, as a text column. */
#include <rankfold.h>

static void map(rf_task *task, const rf_batch *in)
{
    rf_emit_batch(task, 0, in);
}

RF_JOB(.summary = "Bytes as text", .record = RF_BYTES(4, 0), .map = map, .values = "raw text");
