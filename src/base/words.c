/*
 * A window of the text is copied and folded in place: letters to lower case, and every byte outside
 * a word to 0. The words are then the runs of other bytes, found from bit masks.
 */
#include "base/words.h"

#include "base/buffer.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/set_bits.h"

#include <utf8proc.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))

enum {
    BLOCK = 64,          /* bytes to a mask */
    WINDOW = 96 * BLOCK, /* about 1,024 words; a word that crosses its end is taken whole */
    SCANNED = WINDOW + BLOCK,
    CACHED_CODES = 0x10000,
    RESIZED_MARK =
        0xff /* no byte of UTF-8; stands for a letter whose lower case has another size */
};

enum { KNOWN = 1, LETTER = 2, DIGIT = 4 };

/* What is known of a character of up to three bytes. */
typedef struct {
    uint8_t lower[3];
    uint8_t traits;
} character;

typedef uint64_t mask_function(const uint8_t *block);

struct word_splitter {
    size_t (*split)(word_splitter *splitter, size_t size, uint8_t wanted);
    const uint8_t *source; /* the window */
    buffer folded;
    bool has_resized;
    arena resized_words;
    rf_column column;
    rf_batch batch;
    uint16_t edges[SCANNED + SET_BITS_SLACK];
    rf_text words[SCANNED / 2 + 1];
    character cache[CACHED_CODES]; /* filled as characters are met */
};

/* ---- Characters beyond ASCII ---- */

static uint8_t traits_of(int32_t code)
{
    const utf8proc_category_t category = utf8proc_category(code);
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ME)
        return LETTER; /* marks too */
    return category == UTF8PROC_CATEGORY_ND ? DIGIT : 0;
}

/* Returns the size of the character at `text`. A byte that is not UTF-8 is one, with no traits. */
static size_t decode(const uint8_t *text, size_t left, int32_t *code)
{
    const utf8proc_ssize_t size = utf8proc_iterate(text, (utf8proc_ssize_t)left, code);
    if (size > 0)
        return (size_t)size;
    *code = 0;
    return 1;
}

static size_t encode_lower(int32_t code, uint8_t *text)
{
    return (size_t)utf8proc_encode_char(utf8proc_tolower(code), text);
}

/* Folds any one character, remembers it if it is short enough, and returns its size. */
static size_t fold_uncached(word_splitter *splitter, uint8_t *text, uint8_t wanted)
{
    int32_t code;
    uint8_t lower[4] = {};
    const size_t size = decode(text, sizeof lower, &code);
    const uint8_t traits = traits_of(code);
    const bool resized = encode_lower(code, lower) != size;
    if (size > 1 && code < CACHED_CODES && !resized)
        splitter->cache[code] = (character){{lower[0], lower[1], lower[2]}, KNOWN | traits};

    if ((traits & wanted) == 0) {
        memset(text, 0, size);
    } else if (resized) {
        memset(text, RESIZED_MARK, size);
        splitter->has_resized = true;
    } else {
        memcpy(text, lower, size);
    }
    return size;
}

INLINE bool is_continuation(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

INLINE bool fold_cached(character known, uint8_t *text, size_t size, uint8_t wanted)
{
    if (known.traits & wanted)
        memcpy(text, known.lower, size);
    else if (known.traits & KNOWN)
        memset(text, 0, size);
    else
        return false;
    return true;
}

/* Zeros follow the text, so that a character cut short is seen to be so. */
INLINE size_t fold_character(word_splitter *splitter, uint8_t *text, uint8_t wanted)
{
    const unsigned lead = text[0], two_bytes = (lead & 0x1f) << 6 | (text[1] & 0x3f);
    if ((lead & 0xe0) == 0xc0 && is_continuation(text[1])) {
        if (fold_cached(splitter->cache[two_bytes], text, 2, wanted))
            return 2;
    } else if ((lead & 0xf0) == 0xe0 && is_continuation(text[1]) && is_continuation(text[2])) {
        const unsigned code = two_bytes << 6 | (text[2] & 0x3f);
        if (code >= 0x800 && fold_cached(splitter->cache[code], text, 3, wanted))
            return 3;
    }
    return fold_uncached(splitter, text, wanted);
}

/* Lower-cases again, from the source and into other memory, each word that has RESIZED_MARK. */
static void rewrite_resized(word_splitter *splitter, size_t count)
{
    arena_reset(&splitter->resized_words);
    for (rf_text *word = splitter->words; word < splitter->words + count; word++) {
        if (memchr(word->data, RESIZED_MARK, word->size) == nullptr)
            continue;
        const uint8_t *const source = splitter->source + (word->data - splitter->folded.data);
        char *const lower = arena_bytes(&splitter->resized_words, 2 * word->size);
        size_t size = 0;
        for (size_t at = 0; at < word->size;) {
            int32_t code;
            at += decode(source + at, word->size - at, &code);
            size += encode_lower(code, (uint8_t *)lower + size);
        }
        *word = (rf_text){lower, size};
    }
}

/* ---- One algorithm, compiled for each instruction set ---- */

/* Written for the compiler to vectorise. Returns whether any byte is beyond ASCII. */
INLINE bool fold_ascii(uint8_t *text, size_t size, uint8_t wanted)
{
    const uint8_t digit_count = wanted & DIGIT ? 10 : 0;
    uint8_t all_bits = 0;
    for (size_t i = 0; i < (size + BLOCK - 1) / BLOCK * BLOCK; i++) {
        const uint8_t byte = text[i], lower = byte | 0x20;
        const uint8_t if_letter = (uint8_t)(lower - 'a') < 26 ? lower : 0;
        const uint8_t if_digit = (uint8_t)(byte - '0') < digit_count ? byte : 0;
        text[i] = if_letter | if_digit | (byte >= 0x80 ? byte : 0);
        all_bits |= byte;
    }
    return all_bits >= 0x80;
}

INLINE void fold_unicode(word_splitter *splitter, uint8_t *text, size_t size, uint8_t wanted,
                         mask_function *high_bytes)
{
    for (size_t start = 0; start < size;) {
        size_t end = 0; /* of the last character folded, which may reach past the block */
        for (uint64_t left = high_bytes(text + start); left != 0;) {
            const size_t at = (size_t)__builtin_ctzll(left);
            const size_t taken = fold_character(splitter, text + start + at, wanted);
            left &= ~(((UINT64_C(1) << taken) - 1) << at);
            end = at + taken;
        }
        start += MAX(end, BLOCK);
    }
}

/* Stores where words start and end, in turn, and returns the count. It has no branch on
 * the data. */
INLINE size_t find_edges(word_splitter *splitter, const uint8_t *text, size_t size,
                         mask_function *nonzero_bytes)
{
    uint16_t *end = splitter->edges;
    uint64_t in_word = 0;
    for (size_t start = 0; start < size; start += BLOCK) {
        const uint64_t word_bytes = nonzero_bytes(text + start);
        end = put_set_bits(end, word_bytes ^ (word_bytes << 1 | in_word), start);
        in_word = word_bytes >> (BLOCK - 1);
    }
    return (size_t)(end - splitter->edges);
}

INLINE size_t split(word_splitter *splitter, size_t size, uint8_t wanted, mask_function *high_bytes,
                    mask_function *nonzero_bytes)
{
    char *const folded = splitter->folded.data;
    uint8_t *const text = (uint8_t *)folded;
    if (fold_ascii(text, size, wanted))
        fold_unicode(splitter, text, size, wanted, high_bytes);

    const size_t edge_count = find_edges(splitter, text, MIN(size, SCANNED), nonzero_bytes);
    const uint16_t *const edges = splitter->edges;
    size_t count = edge_count / 2;
    for (size_t i = 0; i < count; i++)
        splitter->words[i] =
            (rf_text){folded + edges[2 * i], (size_t)edges[2 * i + 1] - edges[2 * i]};
    if (edge_count % 2 != 0) {
        const size_t start = edges[edge_count - 1];
        splitter->words[count++] = (rf_text){folded + start, size - start};
    }
    return count;
}

/* A bit for each byte: its top bit, or with `carry` of 0x7f.., whether it has any. */
INLINE uint64_t mask_portable(const uint8_t *block, uint64_t carry)
{
    const uint64_t top_bits = 0x8080808080808080U, gather = 0x0002040810204081U;
    uint64_t mask = 0;
    for (unsigned at = 0; at < BLOCK; at += 8) {
        uint64_t bytes;
        memcpy(&bytes, block + at, sizeof bytes);
        mask |= ((((bytes & ~top_bits) + carry) | bytes) & top_bits) * gather >> 56 << at;
    }
    return mask;
}

static inline uint64_t high_portable(const uint8_t *block)
{
    return mask_portable(block, 0);
}

static inline uint64_t nonzero_portable(const uint8_t *block)
{
    return mask_portable(block, 0x7f7f7f7f7f7f7f7fU);
}

static size_t split_portable(word_splitter *splitter, size_t size, uint8_t wanted)
{
    return split(splitter, size, wanted, high_portable, nonzero_portable);
}

#if defined(__x86_64__)
TARGET_AVX2 INLINE uint64_t mask_avx2(const uint8_t *block, char carry)
{
    uint64_t mask = 0;
    for (unsigned at = 0; at < BLOCK; at += 32) {
        const __m256i bytes = _mm256_loadu_si256((const void *)(block + at));
        const __m256i raised = _mm256_adds_epu8(bytes, _mm256_set1_epi8(carry));
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8(raised) << at;
    }
    return mask;
}

TARGET_AVX2 static inline uint64_t high_avx2(const uint8_t *block)
{
    return mask_avx2(block, 0);
}

TARGET_AVX2 static inline uint64_t nonzero_avx2(const uint8_t *block)
{
    return mask_avx2(block, 0x7f);
}

TARGET_AVX2 static size_t split_avx2(word_splitter *splitter, size_t size, uint8_t wanted)
{
    return split(splitter, size, wanted, high_avx2, nonzero_avx2);
}
#endif

/* ---- The splitter ---- */

word_splitter *words_create(void)
{
    word_splitter *const splitter = xcalloc(1, sizeof *splitter);
    splitter->split = split_portable;
#if defined(__x86_64__)
    if (cpu_chosen() >= CPU_AVX2)
        splitter->split = split_avx2;
#endif
    splitter->column = (rf_column){.type = RF_TEXT, .values = splitter->words, .padded = true};
    splitter->batch = (rf_batch){.column_count = 1, .columns = &splitter->column};
    return splitter;
}

void words_destroy(word_splitter *splitter)
{
    if (splitter == nullptr)
        return;
    buffer_free(&splitter->folded);
    arena_free(&splitter->resized_words);
    free(splitter);
}

/* About WINDOW bytes, ending inside neither a character nor a word. */
static size_t window_size(const uint8_t *text, size_t size, uint8_t wanted)
{
    if (size <= WINDOW)
        return size;
    size_t end = WINDOW;
    while (end > WINDOW - 3 && is_continuation(text[end]))
        end--;
    if (is_continuation(text[end]))
        return WINDOW; /* the byte there is part of no character */
    while (end < size) {
        int32_t code;
        const size_t taken = decode(text + end, size - end, &code);
        if ((traits_of(code) & wanted) == 0)
            break;
        end += taken;
    }
    return end;
}

const rf_batch *words_next(word_splitter *splitter, rf_text *rest, bool letters_only)
{
    const uint8_t wanted = letters_only ? LETTER : LETTER | DIGIT;
    while (rest->size > 0) {
        splitter->source = (const uint8_t *)rest->data;
        const size_t size = window_size(splitter->source, rest->size, wanted);
        char *const copy = buffer_resize(&splitter->folded, size + BLOCK);
        memcpy(copy, rest->data, size);
        memset(copy + size, 0, BLOCK);
        rest->data += size;
        rest->size -= size;

        splitter->has_resized = false;
        splitter->batch.rows = splitter->split(splitter, size, wanted);
        if (splitter->has_resized)
            rewrite_resized(splitter, splitter->batch.rows);
        if (splitter->batch.rows > 0)
            return &splitter->batch;
    }
    return nullptr;
}
