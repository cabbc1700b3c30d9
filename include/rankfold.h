/*
 * rankfold.h: the plugin interface.
 *
 * A plugin describes one job with RF_JOB. The framework reads the input, calls `map` on batches of
 * typed columns, combines what it emits across ranks, and writes the tables.
 *
 *     static void map(rf_task *task, const rf_batch *in)
 *     {
 *         const rf_text *origin = rf_texts(in, 0);
 *         const double *delay = rf_reals(in, 1);
 *         for (size_t row = 0; row < in->rows; row++)
 *             rf_emit(task, origin[row], delay[row]);
 *     }
 *
 *     RF_JOB(.summary = "Mean arrival delay by airport", .reads = "Origin text, ArrDelay real",
 *            .map = map, .key = "Origin text", .reduce = "mean(real) as delay");
 *
 * Callbacks run on one thread. A map task may run more than once, and where batches begin and end
 * is not defined. No function here returns an error: one that fails ends the job, as rf_fail does.
 *
 * Columns are declared in text: "name type, name type". The types are `int`, `real`, `text`,
 * `time`, `vector[N]` and `sparse`. A name that is not a plain word goes in double quotes, with
 * its own quotes doubled (rf_quote does it).
 */
#ifndef RANKFOLD_H
#define RANKFOLD_H

#if __STDC_VERSION__ < 202311L
#error "rankfold.h needs C23: set CC to the full path of GCC 16, clang 22 or later"
#endif

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Rises when this interface grows. A plugin built for a version that the program lacks
 * is refused. */
#define RF_VERSION 1

#define RF_API __attribute__((visibility("default")))
#define RF_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* What every callback is handed: the way to emit, to read options and to fail. */
typedef struct rf_task rf_task;

/* ---- Values and batches ---------------------------------------------------------------------- */

typedef enum {
    RF_INT = 1, /* int64_t */
    RF_REAL,    /* double */
    RF_TEXT,    /* rf_text */
    RF_TIME,    /* int64_t: microseconds since 1970-01-01 UTC */
    RF_VECTOR,  /* `width` doubles a row, one row after another */
    RF_SPARSE   /* rf_sparse */
} rf_type;

/* Bytes with no terminating NUL. */
typedef struct {
    const char *data;
    size_t size;
} rf_text;

typedef struct {
    const double *values;
    size_t size;
} rf_vector;

/* The entries of a libsvm row, by rising index. */
typedef struct {
    const uint32_t *indexes;
    const double *values;
    size_t size;
} rf_sparse;

#define RF_MISSING_INT INT64_MIN /* times too */
#define RF_MISSING_REAL ((double)NAN)
#define RF_MISSING_TEXT ((rf_text){nullptr, 0})

/* clang-format off */
#define rf_missing(value) _Generic((value),                                                        \
    rf_text: rf_missing_text, double: rf_missing_real, int64_t: rf_missing_int)(value)
/* clang-format on */

#define RF_PADDING 32

typedef struct {
    rf_type type;
    uint32_t width; /* of a vector, else 0 */
    const void *values;
    /* RF_PADDING bytes can be read past the end of every text. True in all that the framework
     * hands out; emitting such a column saves a copy. */
    bool padded;
} rf_column;

/* Rows, as columns of one length. A batch handed to a callback lasts until that returns. */
typedef struct {
    size_t rows;
    size_t column_count;
    const rf_column *columns;
} rf_batch;

/* The values of a column, counted from 0. Asking for the wrong type fails the job. */
RF_API const int64_t *rf_ints(const rf_batch *batch, size_t column); /* times too */
RF_API const double *rf_reals(const rf_batch *batch, size_t column); /* vectors too */
RF_API const rf_text *rf_texts(const rf_batch *batch, size_t column);
RF_API const rf_sparse *rf_sparses(const rf_batch *batch, size_t column);

/* One value of any type. */
typedef struct {
    rf_type type;
    union {
        int64_t integer; /* RF_INT and RF_TIME */
        double real;
        rf_text text;
        rf_vector vector;
        rf_sparse sparse;
    };
} rf_value;

/* ---- Tables: what becomes of the emitted rows ------------------------------------------------ */

/*
 * A reducer that combines as rows arrive. Its state holds no pointers, since it is copied between
 * ranks and to disk. The result is the same on any rank count if `add` and `merge` are exactly
 * associative and commutative; use rf_sum to add reals.
 */
typedef struct {
    size_t state_size;
    void (*init)(void *state); /* optional: the state starts as zeros */
    void (*add)(void *state, const rf_batch *values, size_t row);
    void (*merge)(void *state, const void *other);
    void (*finish)(rf_task *task, const void *state); /* emits the `yields` columns */
} rf_combiner;

/*
 * A row emitted to a table is its `key` columns, then its `values` columns.
 *
 *   reduce     One row a key: the key, then each aggregate. "count() as n, mean(delay) as delay"
 *              names columns of `values`. An aggregate of a bare type, "mean(real)", adds a value
 *              column of its own, after those.
 *                count()  count(x)  distinct(x)  sum(x)  mean(x)  var(x)  std(x)  corr(x, y)
 *                min(x)  max(x)  arg_min(x, by)  arg_max(x, by)  median(x)  quantile(x, 0.9)
 *              They skip missing values and are exact up to the final rounding. `sum` and `mean`
 *              also take vectors, element by element. With no key there is one row, even for no
 *              input.
 *   combiner   The key, then the `yields` columns of each row that `finish` emits.
 *   walk       Called once a key, with the key as a batch of one row. It takes the key's values
 *              from rf_next_values, and emits any number of rows of the `yields` columns, each of
 *              which is put behind the key.
 *   none       With a key alone, the distinct keys. With `values`, the rows themselves.
 *
 * Tables are sorted by key, the missing key last. Rows that are not combined are then sorted by
 * `order`, "price desc, name nulls first", and then come in input order. All the rows of one key
 * end on one rank.
 */
typedef struct {
    const char *name; /* default "result" */
    const char *key;
    const char *values;
    const char *reduce;
    const rf_combiner *combiner;
    void (*walk)(rf_task *task, const rf_batch *key);
    const char *yields;
    const char *order;
    uint64_t limit; /* keep only the first rows, without sorting the rest; 0 keeps all */
} rf_table;

/* A list of tables. It ends at an entry of zeros. */
#define RF_TABLES(...) ((const rf_table[]){__VA_ARGS__, {}})

/*
 * Emits one row of up to 16 values to the first table, or to the one at index `table`. A value is
 * an integer, a real, an rf_text, a C string, an rf_vector, an rf_sparse or an rf_value, and is
 * copied. An integer also fits a real or time column; any other mismatch fails the job.
 */
#define rf_emit(task, ...) rf_emit_to(task, 0, __VA_ARGS__)
#define rf_emit_to(task, table, ...)                                                               \
    rf_emit_row(task, table, (const rf_value[]){RF_EACH_(__VA_ARGS__)}, RF_COUNT_(__VA_ARGS__))

RF_API void rf_emit_row(rf_task *task, size_t table, const rf_value *values, size_t count);

/* Emits whole columns, of exactly the table's types: the fastest way. */
RF_API void rf_emit_batch(rf_task *task, size_t table, const rf_batch *batch);

/* In `walk`: the key's next values, or nullptr after the last. They last until the next call. */
RF_API const rf_batch *rf_next_values(rf_task *task);

/* An exact sum of reals, the same in any order. It starts as zeros and holds no pointers. */
typedef struct {
    uint64_t opaque[36];
} rf_sum;

RF_API void rf_sum_add(rf_sum *sum, double value); /* skips a missing value */
RF_API void rf_sum_merge(rf_sum *sum, const rf_sum *other);
RF_API double rf_sum_value(const rf_sum *sum);

/* ---- The job --------------------------------------------------------------------------------- */

typedef enum {
    RF_RECORD_ROW,        /* a row of a table: the columns of `reads` */
    RF_RECORD_LINES,      /* `size` lines: that many text columns, without their line ends */
    RF_RECORD_LINE_BLOCK, /* one text column, each cell many whole lines with their line ends */
    RF_RECORD_WORD_BLOCK, /* the same, but cut at any white space, so that a line may be any length
                           */
    RF_RECORD_BYTES, /* `size` bytes, after `header` bytes: one text column, not checked as text */
    RF_RECORD_FILE   /* one text column: the path of a file, which is not opened */
} rf_record_kind;

/* The unit of input, which is never split. */
typedef struct {
    rf_record_kind kind;
    uint64_t size;
    uint64_t header;
} rf_record;

/* For `.record = `. */
/* clang-format off */
#define RF_LINES(count) {RF_RECORD_LINES, count, 0}
#define RF_BYTES(size, header) {RF_RECORD_BYTES, size, header}
#define RF_FILES {RF_RECORD_FILE, 0, 0}
/* clang-format on */

typedef enum {
    RF_OPTION_TEXT,
    RF_OPTION_INT,
    RF_OPTION_REAL,
    RF_OPTION_FLAG,
    RF_OPTION_FILE /* a path; a checkpoint notices when the file changes */
} rf_option_type;

typedef struct {
    const char *name; /* without the dashes */
    rf_option_type type;
    const char *argument; /* in --help, as in "COL,..." */
    const char *help;
    const char *fallback; /* the default, as it would be typed */
    bool required;
    bool positional; /* takes the first argument that is not an option */
} rf_option;

/* A list of options. It ends at an entry of zeros. */
#define RF_OPTIONS(...) ((const rf_option[]){__VA_ARGS__, {}})

typedef struct {
    uint32_t version; /* set by RF_JOB */
    const char *summary;
    const rf_option *options;

    /* Once a rank. What `setup` returns is rf_context. */
    void *(*setup)(rf_task *task);
    void (*teardown)(void *context);

    /* A job of one stage: see rf_stage. `key`, `values` and `reduce` are short for one table. */
    rf_record record;
    const char *reads;
    void (*map)(rf_task *task, const rf_batch *in);
    void (*end)(rf_task *task);
    const char *key;
    const char *values;
    const char *reduce;
    const rf_table *tables;

    /* Or a job of any stages: see "Drivers". */
    void (*drive)(rf_task *task);

    /* `map` is slow or acts on the outside world. It gets every core however small the input, and
     * never sees a record whose boundaries are still a guess. */
    bool external;

    /* Optional. A checkpoint then knows the job by this text, not by its compiled code, and so
     * outlives a rebuild. Change it whenever the job would emit anything else. */
    const char *revision;
} rf_job;

#define RF_JOB(...) RF_API const rf_job rf_this_job = {.version = RF_VERSION, __VA_ARGS__}
RF_API extern const rf_job rf_this_job;

/* ---- In any callback ------------------------------------------------------------------------- */

/* An option's value. One that was not given and has no default is nullptr, missing or false. */
RF_API const char *rf_option_text(rf_task *task, const char *name); /* files too */
RF_API int64_t rf_option_int(rf_task *task, const char *name);
RF_API double rf_option_real(rf_task *task, const char *name);
RF_API bool rf_option_flag(rf_task *task, const char *name);

/* The running stage's `context` if it has one, else what `setup` returned. */
RF_API void *rf_context(rf_task *task);

/* Adds to a counter, which is summed over the ranks and kept with the result. */
RF_API void rf_count(rf_task *task, const char *counter, int64_t amount);

/* End the job on all ranks with one message. rf_fail_row adds the line of a row of the batch being
 * mapped. rf_fail_usage is for a wrong command line, and gives exit status 2. */
[[noreturn]] RF_API void rf_fail(rf_task *task, const char *format, ...) RF_PRINTF(2);
[[noreturn]] RF_API void rf_fail_row(rf_task *task, size_t row, const char *format, ...)
    RF_PRINTF(3);
[[noreturn]] RF_API void rf_fail_usage(rf_task *task, const char *format, ...) RF_PRINTF(2);

/* In `map` and `end`: the file being read, or nullptr for kept data. */
RF_API const char *rf_file(rf_task *task);

/* In `map`: where a row of the batch begins. Bytes into its file, after any decompression; the
 * row's number, from 0, in HDF5 and in kept data. */
RF_API uint64_t rf_offset(rf_task *task, size_t row);

/* In `map`: a number that rises with each row of the stage's input, by one within a batch. Only its
 * order has a meaning. */
RF_API int64_t rf_position(rf_task *task, size_t row);

/* In `map`, before the task has emitted: what it emits counts in this run but is not saved, so the
 * task runs again on resuming and in the next incremental run. */
RF_API void rf_provisional(rf_task *task);

/* Whether the run is being stopped. A callback that waits for long should then call rf_abandon. */
RF_API bool rf_stopping(rf_task *task);

/* Gives up the map task, which runs again on resuming. Call it before the task has emitted. */
[[noreturn]] RF_API void rf_abandon(rf_task *task);

/* Zeroed memory and text that the framework frees, when the job ends. */
RF_API void *rf_alloc(rf_task *task, size_t size);
RF_API char *rf_format(rf_task *task, const char *format, ...) RF_PRINTF(2);

/* A descriptor of a new, nameless file in the scratch folder. The caller closes it. */
RF_API int rf_scratch(rf_task *task);

/* ---- Text ------------------------------------------------------------------------------------ */

/*
 * Takes the next words off the front of `*rest`, lower-cased, as a batch of one text column that
 * lasts until the next call; nullptr when none is left. A word is a run of Unicode letters, marks
 * and, unless `letters_only`, digits.
 */
RF_API const rf_batch *rf_next_words(rf_task *task, rf_text *rest, bool letters_only);

/* Reads plain text as an int, a real, an ISO 8601 time or UTF-8 text. False if it is not one. */
RF_API bool rf_parse(rf_text text, rf_type type, rf_value *value);

#define RF_PRINT_SIZE 40

/* Writes an int, a real or a time as the exports do, with no NUL. Returns the length. */
RF_API size_t rf_print(rf_value value, char text[RF_PRINT_SIZE]);

/* ---- Drivers --------------------------------------------------------------------------------- */

/*
 * `drive` runs on every rank, and must make the same calls with the same arguments on each. The
 * functions of this section are for it alone; those marked "collective" communicate.
 *
 * A driver is started again when a column turns out wider than its first rows suggested, and on
 * resuming, when finished stages return their saved results. So it keeps nothing in static
 * variables, and takes its memory from rf_alloc: any call may leave it for good.
 */

typedef struct rf_input rf_input; /* files */
typedef struct rf_data rf_data;   /* a table, spread over the ranks; it spills past the budget */

typedef struct {
    const char *name;
    rf_type type;
    uint32_t width;
} rf_field;

typedef struct {
    size_t count;
    const rf_field *fields;
} rf_schema;

typedef struct {
    const char *path; /* a file, folder or glob; nullptr for the command line's inputs */
    rf_record record;
    const char *table;   /* the HDF5 group to read, whatever the command line says of formats */
    uint64_t chunk_size; /* bytes to a map task, unless --chunk-size is given; 0 for the default */
} rf_source;

/* Collective. */
RF_API rf_input *rf_open(rf_task *task, const rf_source *source);

/*
 * The columns that `reads` selects, with the names that the input gives them. Each item is a name
 * and an optional type. With no type, it is inferred from all of the input; `number` is an int or
 * a real, as the input needs. "*" is every column. Collective.
 */
RF_API rf_schema rf_columns(rf_task *task, rf_input *input, const char *reads);

/* Some of the input's rows, on every rank, and an estimate of how many it has. Collective. */
RF_API const rf_batch *rf_sample(rf_task *task, rf_input *input, const char *reads, uint64_t *rows);

/* An equality join of two tables of any size, on the first `key_count` columns of each. */
typedef struct {
    rf_data *right;
    size_t key_count;
    bool keep_unmatched; /* a left join */
} rf_join;

typedef struct {
    const char *name; /* for progress and reports */

    /* What is mapped: files, or all the columns of kept data. With `join`, a row is a row of
     * `data` and then a matching row of `join->right`, in an order that depends on them alone. */
    rf_input *input;
    const char *reads;
    rf_data *data;
    const rf_join *join;

    void (*map)(rf_task *task,
                const rf_batch *in); /* nullptr emits each batch to the first table */
    void (*end)(rf_task *task); /* optional, after a task: a chunk, or a rank's share of `data` */
    void *context;
    const rf_table *tables;
} rf_stage;

/* Runs a stage, and stores one result for each of its tables in `results`. Collective. */
RF_API void rf_run(rf_task *task, const rf_stage *stage, rf_data **results);

RF_API rf_schema rf_data_schema(const rf_data *data);
RF_API uint64_t rf_data_rows(rf_task *task, const rf_data *data);
RF_API uint64_t rf_data_bytes(rf_task *task, const rf_data *data); /* that rf_gather would take */

/* All of a small table, on every rank, until it is released. Collective. */
RF_API const rf_batch *rf_gather(rf_task *task, rf_data *data);

/* A table of the given columns from rows that every rank holds. Collective. */
RF_API rf_data *rf_keep(rf_task *task, const char *columns, const rf_batch *rows);

/* The rows of `first` and then those of `second`, which has the same types. Collective. */
RF_API rf_data *rf_concat(rf_task *task, rf_data *first, rf_data *second);

/* A table of some of another's columns, by their indexes, under new names. Collective. */
RF_API rf_data *rf_select(rf_task *task, rf_data *data, const size_t *columns,
                          const char *const *names, size_t count);

/* Frees a table now rather than when the job ends. */
RF_API void rf_release(rf_task *task, rf_data *data);

/* Makes a table part of the output, which is written when the driver returns. */
RF_API void rf_publish(rf_task *task, const char *name, rf_data *data);

/* Tells the user something, once. With `failed`, the output is still written but the status
 * is 1. */
RF_API void rf_note(rf_task *task, bool failed, const char *format, ...) RF_PRINTF(3);

/* The least memory budget of any rank, in bytes, up to 1 GiB. */
RF_API uint64_t rf_memory(rf_task *task);

/* Fails the job, naming the --memory that would do, unless every rank can hold `what`. */
RF_API void rf_require_memory(rf_task *task, uint64_t bytes, const char *what);

/* A name as a declaration needs it, and a whole declaration: "name type, name type". */
RF_API const char *rf_quote(rf_task *task, const char *name);
RF_API const char *rf_declare(rf_task *task, rf_schema schema);

/* Of `count` names, the one that a mistyped `name` most likely meant, or nullptr. */
RF_API const char *rf_nearest(const char *name, const char *const *names, size_t count);

/* ---- Lookups: joining to a small table inside `map` ------------------------------------------ */

typedef struct rf_lookup rf_lookup;

#define RF_NO_ROW UINT32_MAX

/* Indexes `rows` by their first `key_count` columns, until it is released or the job ends. */
RF_API rf_lookup *rf_lookup_create(rf_task *task, const rf_batch *rows, size_t key_count);
RF_API void rf_lookup_release(rf_task *task, rf_lookup *lookup);

/* For each row of `keys`, the first indexed row that equals it, or RF_NO_ROW. A key with a missing
 * part equals nothing. */
RF_API void rf_lookup_find(rf_lookup *lookup, const rf_batch *keys, uint32_t *rows);

/* For each indexed row, the next with the same key, or RF_NO_ROW. nullptr if no key repeats. */
RF_API const uint32_t *rf_lookup_chain(const rf_lookup *lookup);

/* ---- What the macros above are made of ------------------------------------------------------- */

/* clang-format off */
static inline bool rf_missing_int(int64_t value) { return value == RF_MISSING_INT; }
static inline bool rf_missing_real(double value) { return isnan(value); }
static inline bool rf_missing_text(rf_text value) { return value.data == nullptr; }

static inline rf_value rf_int_(int64_t v) { return (rf_value){.type = RF_INT, .integer = v}; }
static inline rf_value rf_real_(double v) { return (rf_value){.type = RF_REAL, .real = v}; }
static inline rf_value rf_text_(rf_text v) { return (rf_value){.type = RF_TEXT, .text = v}; }
static inline rf_value rf_string_(const char *v) { return rf_text_((rf_text){v, v ? strlen(v) : 0}); }
static inline rf_value rf_vector_(rf_vector v) { return (rf_value){.type = RF_VECTOR, .vector = v}; }
static inline rf_value rf_sparse_(rf_sparse v) { return (rf_value){.type = RF_SPARSE, .sparse = v}; }
static inline rf_value rf_value_(rf_value v) { return v; }
RF_API rf_value rf_unsigned_(uint64_t v); /* fails the job past INT64_MAX */

#define RF_V_(v) _Generic((v),                                                                     \
    bool: rf_int_, char: rf_int_, signed char: rf_int_, unsigned char: rf_int_, short: rf_int_,    \
    unsigned short: rf_int_, int: rf_int_, unsigned: rf_int_, long: rf_int_, long long: rf_int_,   \
    unsigned long: rf_unsigned_, unsigned long long: rf_unsigned_, float: rf_real_,                \
    double: rf_real_, rf_text: rf_text_, char *: rf_string_, const char *: rf_string_,             \
    rf_vector: rf_vector_, rf_sparse: rf_sparse_, rf_value: rf_value_)(v)

#define RF_PICK_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) count
#define RF_COUNT_(...) RF_PICK_(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define RF_PASTE_(a, b) a##b
#define RF_EACH_OF_(count) RF_PASTE_(RF_EACH_, count)
#define RF_EACH_(...) RF_EACH_OF_(RF_COUNT_(__VA_ARGS__))(__VA_ARGS__)
#define RF_EACH_1(v) RF_V_(v)
#define RF_EACH_2(v, ...) RF_V_(v), RF_EACH_1(__VA_ARGS__)
#define RF_EACH_3(v, ...) RF_V_(v), RF_EACH_2(__VA_ARGS__)
#define RF_EACH_4(v, ...) RF_V_(v), RF_EACH_3(__VA_ARGS__)
#define RF_EACH_5(v, ...) RF_V_(v), RF_EACH_4(__VA_ARGS__)
#define RF_EACH_6(v, ...) RF_V_(v), RF_EACH_5(__VA_ARGS__)
#define RF_EACH_7(v, ...) RF_V_(v), RF_EACH_6(__VA_ARGS__)
#define RF_EACH_8(v, ...) RF_V_(v), RF_EACH_7(__VA_ARGS__)
#define RF_EACH_9(v, ...) RF_V_(v), RF_EACH_8(__VA_ARGS__)
#define RF_EACH_10(v, ...) RF_V_(v), RF_EACH_9(__VA_ARGS__)
#define RF_EACH_11(v, ...) RF_V_(v), RF_EACH_10(__VA_ARGS__)
#define RF_EACH_12(v, ...) RF_V_(v), RF_EACH_11(__VA_ARGS__)
#define RF_EACH_13(v, ...) RF_V_(v), RF_EACH_12(__VA_ARGS__)
#define RF_EACH_14(v, ...) RF_V_(v), RF_EACH_13(__VA_ARGS__)
#define RF_EACH_15(v, ...) RF_V_(v), RF_EACH_14(__VA_ARGS__)
#define RF_EACH_16(v, ...) RF_V_(v), RF_EACH_15(__VA_ARGS__)
/* clang-format on */

#endif
