#include "reduce/join.h"

#include "reduce/lookup.h"
#include "reduce/partition.h"

enum { LEFT, RIGHT, SIDES };

#define RIGHT_BYTES_A_PARTITION (512 * KIB)
#define LEFT_BYTES_A_PARTITION (8 * MIB)
#define MOST_PARTITIONS ((uint64_t)1 << 24)

/* A partition that skew has made larger than this is indexed a piece at a time. */
#define RIGHT_BYTES_A_PIECE (4 * MIB)

typedef struct {
    merger *merge;
    const record *next;
    bool taken; /* `next` is still in use */
    batch_unpacker batches;
} join_input;

struct join {
    size_t key_count;
    bool keep_unmatched;
    uint64_t partition_count;
    uint64_t rows_a_piece;
    join_input inputs[SIDES];
    bool started;
    uint64_t partition;

    /* The piece of the right side that is indexed, which ends with a row of missing values. */
    batch_builder piece;
    rf_lookup *index;
    const rf_batch *right;
    size_t right_taken;
    bool more_pieces;

    /* With several pieces, the left side is kept for the later ones, with a flag for each row. */
    share replay;
    share_cursor replaying;
    bool is_replaying;
    buffer matched;
    uint64_t left_seen;

    const rf_batch *left;
    size_t left_row;
    buffer matches; /* for each left row, its next right row */
    uint32_t pairs[SIDES][BATCH_ROWS];
    buffer values;
    rf_column *columns;
    rf_batch joined;
};

join *join_create(const join_side *left, const join_side *right, size_t key_count,
                  bool keep_unmatched)
{
    join *const joined = xcalloc(1, sizeof *joined);
    joined->key_count = key_count;
    joined->keep_unmatched = keep_unmatched;
    joined->partition_count =
        MIN(MOST_PARTITIONS, 1 + MAX(right->total_bytes / RIGHT_BYTES_A_PARTITION,
                                     left->total_bytes / LEFT_BYTES_A_PARTITION));
    joined->rows_a_piece =
        1 + RIGHT_BYTES_A_PIECE / (1 + right->total_bytes / MAX(right->total_rows, 1));
    joined->columns = xcalloc(left->schema.count + right->schema.count, sizeof(rf_column));
    builder_init(&joined->piece, right->schema);

    const join_side *const sides[SIDES] = {left, right};
    run_set sets[SIDES] = {{}};
    for (size_t side = 0; side < SIDES; side++)
        partition_rows(sides[side], key_count, joined->partition_count, &sets[side]);
    partitions_exchange(sets, SIDES);
    for (size_t side = 0; side < SIDES; side++) {
        joined->inputs[side] =
            (join_input){.merge = merge_create(&sets[side], (merge_rule){}), .taken = true};
        unpacker_init(&joined->inputs[side].batches, sides[side]->schema);
    }
    return joined;
}

static void stop_replaying(join *joined)
{
    if (joined->is_replaying)
        share_close(&joined->replaying);
    joined->is_replaying = false;
}

void join_destroy(join *joined)
{
    if (joined == nullptr)
        return;
    for (size_t side = 0; side < SIDES; side++) {
        merge_destroy(joined->inputs[side].merge);
        unpacker_free(&joined->inputs[side].batches);
    }
    stop_replaying(joined);
    share_free(&joined->replay);
    builder_free(&joined->piece);
    lookup_destroy(joined->index);
    buffer_free(&joined->matched);
    buffer_free(&joined->matches);
    buffer_free(&joined->values);
    free(joined->columns);
    free(joined);
}

uint64_t join_partition_count(const join *joined)
{
    return joined->partition_count;
}

/* The partition of the side's next batch, or UINT64_MAX. */
static uint64_t peek(join_input *input)
{
    if (input->taken)
        input->next = merge_next(input->merge);
    input->taken = false;
    return input->next != nullptr ? partition_of(input->next->key) : UINT64_MAX;
}

static const rf_batch *take_batch(join *joined, size_t side)
{
    join_input *const input = &joined->inputs[side];
    if (peek(input) != joined->partition)
        return nullptr;
    input->taken = true;
    return packed_read(&input->batches, input->next->value, nullptr);
}

bool join_next_partition(join *joined, uint64_t *number)
{
    while (joined->started && peek(&joined->inputs[LEFT]) <= joined->partition)
        joined->inputs[LEFT].taken = true;
    joined->started = true;
    *number = joined->partition = peek(&joined->inputs[LEFT]);
    if (joined->partition == UINT64_MAX)
        return false;
    while (peek(&joined->inputs[RIGHT]) < joined->partition)
        joined->inputs[RIGHT].taken = true;

    lookup_destroy(joined->index);
    stop_replaying(joined);
    share_free(&joined->replay);
    joined->index = nullptr;
    joined->left = joined->right = nullptr;
    joined->matched.size = 0;
    return true;
}

static bool has_right_rows(join *joined)
{
    if (joined->right == nullptr || joined->right_taken == joined->right->rows) {
        joined->right = take_batch(joined, RIGHT);
        joined->right_taken = 0;
    }
    return joined->right != nullptr;
}

static void index_next_piece(join *joined)
{
    batch_builder *const piece = &joined->piece;
    builder_clear(piece);
    while (piece->rows < joined->rows_a_piece && has_right_rows(joined)) {
        const size_t rows =
            MIN(joined->right->rows - joined->right_taken, joined->rows_a_piece - piece->rows);
        const rf_batch slice =
            batch_slice(joined->right, joined->right_taken, rows, joined->columns);
        builder_add_batch(piece, &slice);
        joined->right_taken += rows;
    }
    joined->more_pieces = has_right_rows(joined);
    lookup_destroy(joined->index);
    joined->index = lookup_create(builder_batch(piece), joined->key_count);
    builder_reserve(piece, 1);
    for (size_t i = 0; i < piece->column_count; i++) {
        const rf_value missing = missing_value(piece->columns[i].type);
        builder_set(piece, i, piece->rows, &missing);
    }
    joined->left_seen = 0;
}

static const rf_batch *next_left_batch(join *joined)
{
    if (joined->index == nullptr)
        index_next_piece(joined);
    const rf_batch *batch =
        joined->is_replaying ? share_next(&joined->replaying) : take_batch(joined, LEFT);
    if (batch != nullptr && joined->more_pieces && !joined->is_replaying)
        share_add(&joined->replay, batch);
    if (batch == nullptr && joined->more_pieces) {
        index_next_piece(joined);
        stop_replaying(joined);
        share_open(&joined->replaying, &joined->replay, joined->inputs[LEFT].batches.schema,
                   nullptr);
        joined->is_replaying = true;
        batch = share_next(&joined->replaying);
    }
    return batch;
}

/* Points the rows that no piece has matched at the row of missing values, in the last piece. */
static void match_the_unmatched(join *joined, uint32_t *matches, size_t rows)
{
    if (!joined->is_replaying && !joined->more_pieces) /* no flag outlives its batch */
        joined->matched.size = joined->left_seen = 0;
    if (!joined->is_replaying)
        memset(buffer_extend(&joined->matched, rows), 0, rows);
    bool *const matched = (bool *)joined->matched.data + joined->left_seen;
    for (size_t row = 0; row < rows; row++) {
        matched[row] |= matches[row] != RF_NO_ROW;
        if (!matched[row] && !joined->more_pieces)
            matches[row] = (uint32_t)joined->piece.rows;
    }
    joined->left_seen += rows;
}

static bool probe_next_batch(join *joined)
{
    joined->left = next_left_batch(joined);
    joined->left_row = 0;
    if (joined->left == nullptr)
        return false;
    uint32_t *const matches = buffer_resize(&joined->matches, joined->left->rows * sizeof *matches);
    if (!lookup_find(joined->index, joined->left, matches))
        return false;
    if (joined->keep_unmatched)
        match_the_unmatched(joined, matches, joined->left->rows);
    return true;
}

static size_t pair_rows(join *joined)
{
    const uint32_t *const chain = rf_lookup_chain(joined->index);
    uint32_t *const matches = (uint32_t *)joined->matches.data;
    size_t count = 0;
    size_t row = joined->left_row;
    while (row < joined->left->rows && count < BATCH_ROWS) {
        const uint32_t match = matches[row];
        joined->pairs[LEFT][count] = (uint32_t)row;
        joined->pairs[RIGHT][count] = match;
        count += match != RF_NO_ROW;
        matches[row] = chain != nullptr && match < joined->piece.rows ? chain[match] : RF_NO_ROW;
        row += matches[row] == RF_NO_ROW;
    }
    joined->left_row = row;
    return count;
}

const rf_batch *join_next_rows(join *joined)
{
    size_t count = 0;
    while (count == 0) {
        if ((joined->left == nullptr || joined->left_row == joined->left->rows) &&
            !probe_next_batch(joined))
            return nullptr;
        count = pair_rows(joined);
    }
    const rf_batch *const sides[SIDES] = {joined->left, builder_batch(&joined->piece)};
    char *space = buffer_resize(
        &joined->values, count * (batch_row_size(sides[LEFT]) + batch_row_size(sides[RIGHT])));
    rf_column *columns = joined->columns;
    for (size_t side = 0; side < SIDES; side++) {
        batch_pick(sides[side], joined->pairs[side], count, columns, space);
        space += count * batch_row_size(sides[side]);
        columns += sides[side]->column_count;
    }
    joined->joined = (rf_batch){count, (size_t)(columns - joined->columns), joined->columns};
    return &joined->joined;
}
