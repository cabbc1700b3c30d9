#include "context.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum { FIRST_CAPACITY = 4, MESSAGE_SIZE = 1024, SHOWN_AROUND = 40 };

void *list_grow(context *sql, void *items, size_t count, size_t item_size)
{
    if (count == 0)
        return rf_alloc(sql->task, FIRST_CAPACITY * item_size);
    const bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return full ? memcpy(rf_alloc(sql->task, 2 * count * item_size), items, count * item_size)
                : items;
}

bool same_name(const char *left, const char *right)
{
    return left != nullptr && right != nullptr && strcasecmp(left, right) == 0;
}

bool has_name(name_list names, const char *name)
{
    for (size_t i = 0; i < names.count; i++)
        if (same_name(names.items[i], name))
            return true;
    return false;
}

const char *claim_name(context *sql, name_list *taken, const char *name)
{
    const char *claimed = name;
    for (size_t copy = 1; has_name(*taken, claimed); copy++)
        claimed = rf_format(sql->task, "%s_%zu", name, copy);
    APPEND(sql, *taken, claimed);
    return claimed;
}

const char *join_names(context *sql, name_list names, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < names.count; i++)
        size += strlen(names.items[i]) + strlen(separator);
    char *const joined = rf_alloc(sql->task, size);
    char *end = joined;
    for (size_t i = 0; i < names.count; i++)
        end = stpcpy(stpcpy(end, i > 0 ? separator : ""), names.items[i]);
    return joined;
}

const char *suggestion(context *sql, const char *name, name_list known)
{
    const char *const nearest = rf_nearest(name, known.items, known.count);
    return nearest == nullptr ? "" : rf_format(sql->task, "; did you mean %s?", nearest);
}

static int count_characters(const char *begin, const char *end)
{
    int count = 0;
    for (; begin < end; begin++)
        count += !continues_character(*begin);
    return count;
}

/* The part of a line around `spot`, and under it a caret. */
static const char *excerpt(context *sql, const char *line, const char *spot)
{
    const char *begin = spot - line > SHOWN_AROUND ? spot - SHOWN_AROUND : line;
    while (begin < spot && continues_character(*begin))
        begin++;
    const size_t rest = strcspn(spot, "\r\n");
    const char *end = spot + (rest > SHOWN_AROUND ? SHOWN_AROUND : rest);
    while (end > spot && continues_character(*end))
        end--;
    char *const shown = rf_format(sql->task, "%.*s", (int)(end - begin), begin);
    for (char *tab = strchr(shown, '\t'); tab != nullptr; tab = strchr(tab, '\t'))
        *tab = ' ';
    return rf_format(sql->task, "    %s\n    %*s^", shown, count_characters(begin, spot), "");
}

void fail_at(context *sql, place at, const char *format, ...)
{
    char message[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *const spot = sql->script + at;
    const char *line = sql->script;
    size_t line_number = 1;
    for (const char *next = line; next < spot; next++)
        if (*next == '\n') {
            line = next + 1;
            line_number++;
        }
    rf_fail(sql->task, "%s:%zu:%d: %s\n%s", sql->origin, line_number,
            count_characters(line, spot) + 1, message, excerpt(sql, line, spot));
}

void refuse(context *sql, place at, const char *feature)
{
    fail_at(sql, at, "%s is not supported", feature);
}
