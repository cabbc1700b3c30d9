/* Counts the k-mers of FASTQ reads: a record of four lines, an option and a counter. */
#include <rankfold.h>

enum { HEADER, BASES, PLUS, QUALITIES };

static void map(rf_task *task, const rf_batch *in)
{
    const size_t k = (size_t)rf_option_int(task, "k");
    for (size_t row = 0; row < in->rows; row++) {
        const rf_text header = rf_texts(in, HEADER)[row], bases = rf_texts(in, BASES)[row];
        if (header.size == 0 || header.data[0] != '@')
            rf_fail_row(task, row, "a FASTQ record starts with @");
        size_t known = 0; /* bases since the last N */
        for (size_t end = 1; end <= bases.size; end++) {
            known = bases.data[end - 1] == 'N' ? 0 : known + 1;
            const rf_text kmer = {bases.data + end - (known >= k ? k : 0), k};
            if (known >= k)
                rf_emit(task, kmer);
        }
    }
    rf_count(task, "reads", (int64_t)in->rows);
}

RF_JOB(.summary = "Count the k-mers of FASTQ reads",
       .options = RF_OPTIONS({.name = "k",
                              .type = RF_OPTION_INT,
                              .argument = "K",
                              .help = "bases to a k-mer",
                              .fallback = "4"}),
       .record = RF_LINES(4), .map = map, .key = "kmer text", .reduce = "count() as count");
