#include "functions.h"

#include "sources.h"

#include <ctype.h>

static const function *const TABLES[] = {LOGIC_FUNCTIONS, NUMBER_FUNCTIONS, TEXT_FUNCTIONS,
                                         LIKE_FUNCTIONS, DATE_FUNCTIONS};

/* Other names, each before the one that it stands for. */
static const char *const SYNONYMS[][2] = {
    {"power", "pow"},          {"ceiling", "ceil"},       {"len", "length"},
    {"char_length", "length"}, {"lcase", "lower"},        {"ucase", "upper"},
    {"substr", "substring"},   {"instr", "strpos"},       {"prefix", "starts_with"},
    {"suffix", "ends_with"},   {"datepart", "date_part"}, {"datetrunc", "date_trunc"},
    {"datediff", "date_diff"}, {"dayofmonth", "day"},     {"weekday", "dayofweek"},
    {"weekofyear", "week"},
};

typedef LIST(const function *) function_list;

name_list function_names(context *sql)
{
    name_list names = {};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const function *entry = TABLES[i]; entry->name != nullptr; entry++)
            if (islower((unsigned char)entry->name[0]))
                APPEND(sql, names, entry->name);
    return names;
}

static function_list overloads_of(context *sql, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (same_name(SYNONYMS[i][0], name))
            name = SYNONYMS[i][1];
    function_list found = {};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const function *entry = TABLES[i]; entry->name != nullptr; entry++)
            if (same_name(entry->name, name))
                APPEND(sql, found, entry);
    return found;
}

bool is_function(context *sql, const char *name)
{
    return overloads_of(sql, name).count > 0;
}

/* A quoted literal takes the type that its place asks for. */
static bool is_literal(const expr *value)
{
    return value->kind == EXPR_CONSTANT && value->type.kind == TYPE_TEXT;
}

static const char *list_types(context *sql, expr_list values)
{
    name_list labels = {};
    for (size_t i = 0; i < values.count; i++)
        APPEND(sql, labels, type_label(values.items[i]->type));
    return join_names(sql, labels, ", ");
}

/* `value` as a type that it fits. It is used along with `peers`. */
static expr *convert(context *sql, place at, expr *value, sql_type type, expr_list peers)
{
    expr *const converted = cast_to(sql, at, value, type);
    if (is_literal(value) && converted->kind != EXPR_CONSTANT) {
        settle_types(sql, peers, nullptr);
        fail_at(sql, at, "%s is not a %s", describe(sql, value), type_label(type));
    }
    return converted;
}

static bool fits_letter(const expr *value, char letter)
{
    const type_kind kind = value->type.kind;
    if (kind == TYPE_NULL || is_literal(value))
        return letter != 'x';
    switch (letter) {
    case 'i':
        return kind == TYPE_INT;
    case 'x':
        return kind == TYPE_INT || kind == TYPE_DECIMAL;
    case 'r':
    case 'n':
        return is_number(value->type);
    case 'q':
        return is_number(value->type) || is_time(value->type);
    case 'b':
        return !is_time(value->type);
    case 'd':
        return kind == TYPE_DATE;
    case 'm':
        return is_time(value->type);
    case 't':
        return kind == TYPE_TEXT;
    default:
        return true;
    }
}

static sql_type type_for_letter(sql_type given, char letter)
{
    static const char LETTER_OF_KIND[] = " bixrdmt";
    if (letter == 'n' || letter == 'q')
        return is_number(given) || is_time(given) ? given : TYPE(TYPE_REAL);
    if (letter == 'a' || letter == 's')
        return letter == 'a' ? given : TYPE(TYPE_TEXT);
    return (sql_type){(type_kind)(strchr(LETTER_OF_KIND, letter) - LETTER_OF_KIND),
                      letter == 'x' ? given.scale : 0};
}

static char letter_at(const char *takes, size_t index)
{
    const size_t letters = strcspn(takes, "+");
    return takes[index < letters ? index : letters - 1];
}

/* How a column of text is read, if it stands where a letter wants something else. */
static const char *reading_for(char letter)
{
    if (letter == 'm')
        return "time";
    return letter != '\0' && strchr("ixrnq", letter) != nullptr ? "number" : nullptr;
}

static bool fits(context *sql, const char *takes, expr_list arguments, bool rereading)
{
    const size_t letters = strcspn(takes, "+");
    if (takes[letters] == '+' ? arguments.count < letters : arguments.count != letters)
        return false;
    for (size_t i = 0; i < arguments.count; i++) {
        const char letter = letter_at(takes, i);
        expr *const given = arguments.items[i];
        if (!fits_letter(rereading ? read_as(sql, given, reading_for(letter)) : given, letter))
            return false;
    }
    return true;
}

static const function *first_fit(context *sql, function_list overloads, expr_list arguments)
{
    for (int rereading = 0; rereading < 2; rereading++)
        for (size_t i = 0; i < overloads.count; i++)
            if (fits(sql, overloads.items[i]->takes, arguments, rereading))
                return overloads.items[i];
    return nullptr;
}

/* Picks an overload, and converts the arguments for it. */
static const function *choose(context *sql, place at, const char *name, function_list overloads,
                              expr_list *arguments)
{
    const expr_list given = *arguments;
    const function *const entry = first_fit(sql, overloads, given);
    if (entry == nullptr) {
        settle_types(sql, given,
                     given.count == 1 ? reading_for(overloads.items[0]->takes[0]) : nullptr);
        const bool adds_to_time = strchr("+-", name[0]) != nullptr && is_time(given.items[0]->type);
        fail_at(sql, at, "%s does not take (%s)%s", name, list_types(sql, given),
                adds_to_time ? "; try INTERVAL, date_diff, or a CAST to DATE" : "");
    }
    *arguments = (expr_list){};
    for (size_t i = 0; i < given.count; i++) {
        const char letter = letter_at(entry->takes, i);
        expr *const value = read_as(sql, given.items[i], reading_for(letter));
        APPEND(sql, *arguments,
               convert(sql, at, value, type_for_letter(value->type, letter), given));
    }
    return entry;
}

expr_list fit_arguments(context *sql, place at, const char *name, const char *takes,
                        expr_list arguments)
{
    const function *only = &(function){.name = name, .takes = takes};
    choose(sql, at, name, (function_list){&only, 1}, &arguments);
    return arguments;
}

expr *as_condition(context *sql, place at, expr *value)
{
    return fit_arguments(sql, at, "a condition", "b", EXPRS(value)).items[0];
}

expr *apply(context *sql, const function *self, place at, sql_type type, expr_list arguments)
{
    return make_call(sql, &(expr){.name = self->name,
                                  .at = at,
                                  .type = type,
                                  .run = self->run,
                                  .detail = self->detail,
                                  .arguments = arguments});
}

expr *call_function(context *sql, place at, const char *name, expr_list arguments)
{
    const function *const entry = choose(sql, at, name, overloads_of(sql, name), &arguments);
    return entry->build != nullptr ? entry->build(sql, entry, at, arguments)
                                   : apply(sql, entry, at, TYPE(entry->gives), arguments);
}

bool widen_type(sql_type *common, sql_type other)
{
    const bool related = (common->kind <= TYPE_REAL && other.kind <= TYPE_REAL) ||
                         (is_time(*common) && is_time(other)) || common->kind == other.kind;
    if (!related && common->kind != TYPE_NULL && other.kind != TYPE_NULL)
        return false;
    if (other.kind > common->kind || (other.kind == common->kind && other.scale > common->scale))
        *common = other;
    return true;
}

expr_list unify(context *sql, place at, expr_list values, unification rule)
{
    sql_type common = TYPE(TYPE_NULL);
    bool has_text = false;
    bool agree = true;
    for (size_t i = 0; i < values.count; i++) {
        has_text |= values.items[i]->type.kind == TYPE_TEXT;
        if (values.items[i]->type.kind != TYPE_TEXT)
            agree &= widen_type(&common, values.items[i]->type);
    }
    if (has_text && (common.kind == TYPE_NULL || common.kind == TYPE_DECIMAL))
        common = TYPE(common.kind == TYPE_NULL ? TYPE_TEXT : TYPE_REAL);

    expr_list unified = {};
    for (size_t i = 0; i < values.count; i++) {
        expr *value = values.items[i];
        if (rule == UNIFY_ORDERING && (is_number(common) || is_time(common)))
            value = read_as(sql, value, is_time(common) ? "time" : "number");
        if (rule != UNIFY_EQUALITY && !is_literal(value))
            agree &= widen_type(&common, value->type);
        APPEND(sql, unified, value);
    }
    if (!agree) {
        settle_types(sql, values, nullptr);
        fail_at(sql, at, "these types do not go together: %s; add a CAST", list_types(sql, values));
    }
    for (size_t i = 0; i < values.count; i++)
        unified.items[i] = convert(sql, at, unified.items[i], common, values);
    return unified;
}
