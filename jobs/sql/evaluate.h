/*
 * Expressions over a batch at a time.
 *
 * A frame is a set of rows: those of a batch, or a selection from another frame. An expression
 * that has values in a frame is bound to them, and a narrower frame copies out the ones that it
 * needs when it first needs them. So kernels only ever see dense arrays, and a column that nothing
 * narrows is never copied. Frames nest, and only the innermost is evaluated in.
 *
 * All text is padded, as rf_column defines it.
 */
#ifndef SQL_EVALUATE_H
#define SQL_EVALUATE_H

#include "expr.h"

enum { FRAME_ROWS = 2048 }; /* few enough to stay in the cache */

typedef struct frame frame;

struct frame {
    context *sql;
    size_t rows;
    const frame *parent;
    const uint32_t *picks; /* its rows, among the parent's */
    size_t first_row;      /* with no parent: its place in the batch being mapped */

    const frame *traced_to; /* the last ancestor asked for, */
    const uint32_t *traced; /* and this frame's rows among that one's */
};

/* A point to come back to. Frames, bindings and values made since then are gone. */
typedef struct {
    struct binding *bindings;
    struct scratch_block *block;
    size_t used;
} evaluation_mark;

evaluation_mark mark_evaluation(context *sql);
void rewind_evaluation(context *sql, evaluation_mark mark);

/* Padded memory that lasts until a rewind. */
void *scratch(context *sql, size_t size);
#define SCRATCH(sql, type, count) ((type *)scratch(sql, sizeof(type) * (count)))

frame *open_frame(context *sql, size_t first_row, size_t rows);
frame *pick_rows(const frame *parent, const uint32_t *picks, size_t count);

/* The rows where `condition` is true. */
frame *filter_rows(frame *rows, expr *condition);

/* A row's value is values[row], or values[indexes[row]], which is missing for RF_NO_ROW. */
void bind_values(const frame *rows, expr *variable, const void *values, const uint32_t *indexes);

/* Binds a variable to the frame's part of a batch's column. */
void bind_column(const frame *rows, expr *variable, const rf_batch *batch, size_t column);

const void *evaluate(frame *rows, expr *value);

/* The values at some of a frame's rows, in the order of `picks`, which rise. */
const void *evaluate_picked(frame *rows, expr *value, const uint32_t *picks, size_t count);

rf_batch evaluate_batch(frame *rows, expr_list values);

/* Runs `work`, and returns false rather than ending the job if an expression fails in it. */
bool try_evaluation(context *sql, void (*work)(context *sql, void *state), void *state);

/* Text lasts until the next evaluation. */
bool try_constant(context *sql, expr *value, rf_value *result);

/* ---- For kernels ---- */

enum { MAX_EAGER_ARGUMENTS = 3 };

struct call {
    frame *frame;
    expr *expr;
    size_t rows;
    const void *in[MAX_EAGER_ARGUMENTS];
    void *out;
};

[[noreturn]] void fail_call(const call *c, size_t row, const char *format, ...) RF_PRINTF(3);

#define MISSING(type)                                                                              \
    _Generic((type){}, int64_t: RF_MISSING_INT, double: RF_MISSING_REAL, rf_text: RF_MISSING_TEXT)

/* Kernels that give `formula`, of a, b and d (and c and row), unless one of those is missing. */
#define KERNEL_(name, Out, loads, missing, formula)                                                \
    static void name(const call *c)                                                                \
    {                                                                                              \
        const call in = *c; /* a copy, which no store can change */                                \
        for (size_t row = 0; row < in.rows; row++) {                                               \
            loads;                                                                                 \
            ((Out *)in.out)[row] = (missing) ? MISSING(Out) : (formula);                           \
        }                                                                                          \
    }
#define LOAD_(Type, name, index) const Type name = ((const Type *)in.in[index])[row]
#define KERNEL1(name, Out, A, formula) KERNEL_(name, Out, LOAD_(A, a, 0), rf_missing(a), formula)
#define KERNEL2(name, Out, A, B, formula)                                                          \
    KERNEL_(name, Out, LOAD_(A, a, 0); LOAD_(B, b, 1), rf_missing(a) || rf_missing(b), formula)
#define KERNEL3(name, Out, A, B, D, formula)                                                       \
    KERNEL_(name, Out, LOAD_(A, a, 0); LOAD_(B, b, 1);                                             \
            LOAD_(D, d, 2), rf_missing(a) || rf_missing(b) || rf_missing(d), formula)

/* Runs `action(Type)` for the C type that holds values of an expression. */
#define BY_STORAGE(value, action)                                                                  \
    do {                                                                                           \
        const rf_type storage_ = storage_of((value)->type);                                        \
        if (storage_ == RF_TEXT) {                                                                 \
            action(rf_text);                                                                       \
        } else if (storage_ == RF_REAL) {                                                          \
            action(double);                                                                        \
        } else {                                                                                   \
            action(int64_t);                                                                       \
        }                                                                                          \
    } while (0)

#endif
