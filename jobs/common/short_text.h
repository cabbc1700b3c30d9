/* Short text as one word, for the caches that stand in front of the framework's own tables. */
#ifndef JOBS_COMMON_SHORT_TEXT_H
#define JOBS_COMMON_SHORT_TEXT_H

#include <rankfold.h>

/* The first eight bytes of padded text, with zeros past its end. */
static inline uint64_t text_prefix(rf_text text)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    uint64_t word;
    memcpy(&word, text.data, sizeof word);
    return word & masks[text.size < sizeof word ? text.size : sizeof word];
}

/* One of 2^bits slots. Folding first lets the high bits of a real count too. */
static inline size_t slot_of(uint64_t word, unsigned bits)
{
    return (size_t)((word ^ word >> 32) * 0x9e3779b97f4a7c15U >> (64 - bits));
}

#endif
