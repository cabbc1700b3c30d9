#include "base/declaration.h"

#include "base/columns.h"
#include "base/error.h"

#include <inttypes.h>

#define SPACES " \t\r\n"
#define WORD_ENDS SPACES ",()[]\""

constexpr int LONGEST_VECTOR = 1 << 24;

declaration declaration_start(const char *member, const char *text, arena *pool)
{
    text = text != nullptr ? text : "";
    return (declaration){member, text, text, pool};
}

size_t declaration_capacity(const declaration *list)
{
    size_t count = 1;
    for (const char *at = list->whole; *at != '\0'; at++)
        count += *at == ',';
    return count;
}

static const char *token(const declaration *list)
{
    return list->next + strspn(list->next, SPACES);
}

bool declaration_has_item(declaration *list)
{
    if (failed() || *token(list) == '\0')
        return false;
    return list->next == list->whole || take_symbol(list, ',') ||
           declaration_expected(list, "a comma");
}

bool take_symbol(declaration *list, char symbol)
{
    if (*token(list) != symbol)
        return false;
    list->next = token(list) + 1;
    return true;
}

bool take_keyword(declaration *list, const char *word)
{
    const char *const start = token(list);
    const size_t size = strcspn(start, WORD_ENDS);
    if (size != strlen(word) || memcmp(start, word, size) != 0)
        return false;
    list->next = start + size;
    return true;
}

bool take_number(declaration *list, double *number)
{
    char *end = nullptr;
    *number = strtod(list->next, &end);
    const bool found = end != list->next;
    list->next = end;
    return found;
}

bool take_type(declaration *list, rf_field *field)
{
    rf_type type = RF_INT;
    while (type <= RF_SPARSE && !take_keyword(list, type_name(type)))
        type++;
    if (type > RF_SPARSE)
        return false;
    field->type = type;
    double width = 0;
    if (type == RF_VECTOR && !(take_symbol(list, '[') && take_number(list, &width) && width >= 1 &&
                               width <= LONGEST_VECTOR && take_symbol(list, ']')))
        return declaration_expected(list, "a length from 1 to 16777216, as in vector[10],");
    field->width = (uint32_t)width;
    return true;
}

static const char *take_quoted_name(declaration *list)
{
    const char *const start = token(list) + 1;
    const char *end = start;
    while ((end = strchr(end, '"')) != nullptr && end[1] == '"')
        end += 2;
    if (end == nullptr)
        return nullptr;
    char *const name = arena_bytes(list->pool, (size_t)(end - start) + 1);
    char *out = name;
    for (const char *at = start; at < end; at += *at == '"' ? 2 : 1)
        *out++ = *at; /* NOLINT(clang-analyzer-security.ArrayBound): before the closing quote */
    *out = '\0';
    list->next = end + 1;
    return name;
}

const char *take_name(declaration *list)
{
    const char *const start = token(list);
    if (*start == '"')
        return take_quoted_name(list);
    const size_t size = strcspn(start, WORD_ENDS);
    list->next = start + size;
    return size > 0 ? arena_string(list->pool, start, size) : nullptr;
}

bool declaration_expected(const declaration *list, const char *what)
{
    const char *const rest = token(list);
    return fail("the job's .%s = \"%.200s\" needs %s %s%.40s%s", list->member, list->whole, what,
                *rest ? "before \"" : "at its end", rest, *rest ? "\"" : "");
}

bool parse_columns(const char *member, const char *text, arena *pool, rf_schema *schema)
{
    declaration list = declaration_start(member, text, pool);
    rf_field *const fields = arena_zeroed(pool, declaration_capacity(&list) * sizeof *fields);
    *schema = (rf_schema){0, fields};
    while (declaration_has_item(&list)) {
        rf_field *const field = &fields[schema->count++];
        if ((field->name = take_name(&list)) == nullptr)
            return declaration_expected(&list, "a column's name");
        if (!take_type(&list, field))
            return declaration_expected(&list,
                                        "a type (int, real, text, time, vector[N] or sparse)");
    }
    return !failed();
}

const char *quote_name(arena *pool, const char *name)
{
    char *const quoted = arena_bytes(pool, 2 * strlen(name) + sizeof "\"\"");
    char *out = quoted;
    *out++ = '"';
    for (; *name != '\0'; name++) {
        if (*name == '"')
            *out++ = '"';
        *out++ = *name;
    }
    memcpy(out, "\"", sizeof "\"");
    return quoted;
}

const char *declare_columns(arena *pool, rf_schema schema)
{
    buffer text = {};
    for (size_t i = 0; i < schema.count; i++) {
        const rf_field *const field = &schema.fields[i];
        buffer_printf(&text, "%s%s %s", i > 0 ? ", " : "", quote_name(pool, field->name),
                      type_name(field->type));
        if (field->type == RF_VECTOR)
            buffer_printf(&text, "[%" PRIu32 "]", field->width);
    }
    const char *const result = arena_string(pool, text.data, text.size);
    buffer_free(&text);
    return result;
}
