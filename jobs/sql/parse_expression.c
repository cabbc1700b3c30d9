/* Expressions, by precedence climbing. Operators become calls, named as functions.h lists them. */
#include "syntax.h"

typedef enum {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MATCH, /* BETWEEN, IN, LIKE */
    LEVEL_CONCAT,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_POWER,
    LEVEL_SIGN,
    LEVEL_CAST
} level;

typedef struct {
    const char *spelling;
    level binds;
    const char *function; /* nullptr if it has a grammar of its own */
} infix;

static const infix INFIXES[] = {
    {"or", LEVEL_OR, "OR"},
    {"and", LEVEL_AND, "AND"},
    {"is", LEVEL_IS, nullptr},
    {"isnull", LEVEL_IS, nullptr},
    {"notnull", LEVEL_IS, nullptr},
    {"=", LEVEL_COMPARE, "="},
    {"==", LEVEL_COMPARE, "="},
    {"<>", LEVEL_COMPARE, "<>"},
    {"!=", LEVEL_COMPARE, "<>"},
    {"<", LEVEL_COMPARE, "<"},
    {"<=", LEVEL_COMPARE, "<="},
    {">", LEVEL_COMPARE, ">"},
    {">=", LEVEL_COMPARE, ">="},
    {"not", LEVEL_MATCH, nullptr},
    {"between", LEVEL_MATCH, nullptr},
    {"in", LEVEL_MATCH, nullptr},
    {"like", LEVEL_MATCH, nullptr},
    {"ilike", LEVEL_MATCH, nullptr},
    {"||", LEVEL_CONCAT, "||"},
    {"+", LEVEL_ADD, "+"},
    {"-", LEVEL_ADD, "-"},
    {"*", LEVEL_MULTIPLY, "*"},
    {"/", LEVEL_MULTIPLY, "/"},
    {"//", LEVEL_MULTIPLY, "//"},
    {"%", LEVEL_MULTIPLY, "%"},
    {"^", LEVEL_POWER, "pow"},
    {"**", LEVEL_POWER, "pow"},
    {"::", LEVEL_CAST, nullptr},
};

static node *parse_above(cursor *in, level floor);

static node *new_node(cursor *in, node_kind kind, place at, const char *text)
{
    node *const made = NEW(in->sql, node);
    *made = (node){.kind = kind, .at = at, .text = text};
    return made;
}

static node *add_argument(cursor *in, node *parent, node *argument)
{
    APPEND(in->sql, parent->arguments, argument);
    if (argument->depth >= parent->depth)
        parent->depth = argument->depth + 1;
    if (parent->depth > MAX_EXPRESSION_DEPTH)
        fail_at(in->sql, parent->at, "the expression is nested more than %d deep",
                MAX_EXPRESSION_DEPTH);
    return parent;
}

static node *call_of(cursor *in, place at, const char *function, node *first)
{
    return add_argument(in, new_node(in, NODE_CALL, at, function), first);
}

static node *negated_if(cursor *in, bool negate, node *condition)
{
    return negate ? call_of(in, condition->at, "NOT", condition) : condition;
}

static void refuse_subquery(cursor *in)
{
    if (starts_query(in))
        refuse(in->sql, in->next->at, "a subquery outside FROM and WITH");
}

static void parse_arguments(cursor *in, node *call)
{
    refuse_subquery(in);
    do
        add_argument(in, call, parse_expression(in));
    while (accept(in, ",") && !token_is(in->next, ")"));
}

static node *parse_type(cursor *in, node *operand)
{
    const place at = in->next->at;
    node *const cast = new_node(in, NODE_CAST, at, expect_name(in, "a type"));
    if (same_name(cast->text, "double"))
        accept(in, "precision");
    if (token_is(in->next, "with"))
        refuse(in->sql, at, "a type with a time zone");
    if (accept(in, "(")) {
        do {
            if (in->next->kind != TOKEN_NUMBER)
                unexpected(in, "a number");
            APPEND(in->sql, cast->path, (in->next++)->text);
        } while (accept(in, ","));
        expect(in, ")");
    }
    return add_argument(in, cast, operand);
}

static node *parse_cast(cursor *in, bool lenient)
{
    node *const operand = parse_expression(in);
    expect(in, "AS");
    node *const cast = parse_type(in, operand);
    cast->lenient = lenient;
    expect(in, ")");
    return cast;
}

/* The arguments are any operand, each WHEN and THEN, and always an ELSE. */
static node *parse_case(cursor *in, place at)
{
    node *const call = token_is(in->next, "when") ? new_node(in, NODE_CALL, at, "CASE WHEN")
                                                  : call_of(in, at, "CASE", parse_expression(in));
    expect(in, "WHEN");
    do {
        add_argument(in, call, parse_expression(in));
        expect(in, "THEN");
        add_argument(in, call, parse_expression(in));
    } while (accept(in, "when"));
    add_argument(in, call,
                 accept(in, "else") ? parse_expression(in) : new_node(in, NODE_NULL, at, nullptr));
    expect(in, "END");
    return call;
}

static node *parse_extract(cursor *in, place at)
{
    if (in->next->kind != TOKEN_WORD && in->next->kind != TOKEN_STRING)
        unexpected(in, "a part of a date, such as year");
    node *const part = new_node(in, NODE_STRING, in->next->at, in->next->text);
    in->next++;
    expect(in, "FROM");
    node *const call = add_argument(in, call_of(in, at, "date_part", part), parse_expression(in));
    expect(in, ")");
    return call;
}

/* INTERVAL 3 DAY, INTERVAL '3' DAY, INTERVAL (n) DAY or INTERVAL '3 days'. */
static node *parse_interval(cursor *in, place at)
{
    node *const amount = parse_above(in, LEVEL_CAST);
    const char *unit = amount->kind == NODE_STRING ? strchr(amount->text, ' ') : nullptr;
    if (unit == nullptr) {
        unit = expect_name(in, "a unit, such as DAY");
    } else {
        amount->text = rf_format(in->sql->task, "%.*s", (int)(unit - amount->text), amount->text);
        unit++;
    }
    if (amount->kind == NODE_STRING) {
        if (amount->text[strspn(amount->text, "-0123456789")] != '\0')
            refuse(in->sql, amount->at, "an INTERVAL that is not a whole number of one unit");
        amount->kind = NODE_NUMBER;
    }
    return add_argument(in, new_node(in, NODE_INTERVAL, at, unit), amount);
}

static void parse_call_suffix(cursor *in, node *call)
{
    if (accept_pair(in, "filter", "(")) {
        accept(in, "where");
        call->filter = parse_expression(in);
        expect(in, ")");
    }
    if (token_is(in->next, "over"))
        refuse(in->sql, in->next->at, "a window function (OVER)");
    if (token_is(in->next, "within"))
        refuse(in->sql, in->next->at, "WITHIN GROUP");
}

static node *parse_call(cursor *in, const token *name)
{
    node *const call = new_node(in, NODE_CALL, name->at, name->text);
    call->distinct = accept(in, "distinct");
    if (!call->distinct)
        accept(in, "all");
    /* f(*) is f(), so that a misspelt count(*) is reported as an unknown function. */
    const bool star = !call->distinct && accept(in, "*");
    if (!star && !token_is(in->next, ")"))
        parse_arguments(in, call);
    if (same_name(name->text, "substring") && call->arguments.count == 1 && accept(in, "from")) {
        add_argument(in, call, parse_expression(in));
        if (accept(in, "for"))
            add_argument(in, call, parse_expression(in));
    }
    if (token_is(in->next, "order"))
        refuse(in->sql, in->next->at, "ORDER BY inside an aggregate");
    expect(in, ")");
    parse_call_suffix(in, call);
    return call;
}

static node *parse_column(cursor *in)
{
    node *const column = new_node(in, NODE_COLUMN, in->next->at, nullptr);
    APPEND(in->sql, column->path, expect_name(in, "an expression"));
    while (accept(in, ".")) {
        if (accept(in, "*")) {
            column->kind = NODE_STAR;
            break;
        }
        if (in->next->kind != TOKEN_WORD && in->next->kind != TOKEN_QUOTED_NAME)
            unexpected(in, "a column's name");
        APPEND(in->sql, column->path, (in->next++)->text);
    }
    return column;
}

static node *parse_parenthesized(cursor *in)
{
    refuse_subquery(in);
    node *const inner = parse_expression(in);
    if (token_is(in->next, ","))
        refuse(in->sql, in->next->at, "a row of several values");
    expect(in, ")");
    return inner;
}

/* What begins with a word. */
static node *parse_worded(cursor *in)
{
    const token *const word = in->next;
    const token *const after = word + 1;
    if (accept(in, "null"))
        return new_node(in, NODE_NULL, word->at, nullptr);
    if (accept(in, "true") || accept(in, "false"))
        return new_node(in, NODE_BOOLEAN, word->at, word->text);
    if (accept(in, "case"))
        return parse_case(in, word->at);
    if (accept_pair(in, "cast", "(") || accept_pair(in, "try_cast", "("))
        return parse_cast(in, token_is(word, "try_cast"));
    if (accept_pair(in, "extract", "("))
        return parse_extract(in, word->at);
    if ((after->kind == TOKEN_STRING || after->kind == TOKEN_NUMBER || token_is(after, "(")) &&
        accept(in, "interval"))
        return parse_interval(in, word->at);
    if (after->kind == TOKEN_STRING && token_is_name(word)) { /* DATE '2020-01-31' */
        in->next += 2;
        return add_argument(in, new_node(in, NODE_CAST, word->at, word->text),
                            new_node(in, NODE_STRING, after->at, after->text));
    }
    if (token_is(after, "(") &&
        (token_is_name(word) || token_is(word, "left") || token_is(word, "right"))) {
        in->next += 2;
        return parse_call(in, word);
    }
    return parse_column(in);
}

static node *parse_operand(cursor *in)
{
    const token *const first = in->next;
    if (first->kind == TOKEN_NUMBER || first->kind == TOKEN_STRING) {
        in->next++;
        return new_node(in, first->kind == TOKEN_NUMBER ? NODE_NUMBER : NODE_STRING, first->at,
                        first->text);
    }
    if (accept(in, "not"))
        return call_of(in, first->at, "NOT", parse_above(in, LEVEL_NOT));
    if (accept(in, "-") || accept(in, "+"))
        return call_of(in, first->at, first->text, parse_above(in, LEVEL_SIGN));
    if (accept(in, "("))
        return parse_parenthesized(in);
    return parse_worded(in);
}

static node *parse_is(cursor *in, node *left)
{
    const place at = in->next->at;
    if (!accept(in, "is"))
        return negated_if(in, token_is(in->next++, "notnull"), call_of(in, at, "IS NULL", left));
    const bool negate = accept(in, "not");
    if (accept(in, "null"))
        return negated_if(in, negate, call_of(in, at, "IS NULL", left));
    if (token_is(in->next, "true") || token_is(in->next, "false")) {
        node *const truth = negated_if(in, token_is(in->next++, "false"), left);
        return negated_if(in, negate, call_of(in, at, "IS TRUE", truth));
    }
    if (!accept_pair(in, "distinct", "from"))
        unexpected(in, "NULL, TRUE, FALSE or DISTINCT FROM");
    node *const call = call_of(in, at, "IS DISTINCT FROM", left);
    return negated_if(in, negate, add_argument(in, call, parse_above(in, LEVEL_IS)));
}

static node *parse_match(cursor *in, node *left)
{
    const bool negate = accept(in, "not");
    const token *const word = in->next;
    node *call = nullptr;
    if (accept(in, "between")) {
        call = call_of(in, word->at, "BETWEEN", left);
        add_argument(in, call, parse_above(in, LEVEL_MATCH));
        expect(in, "AND");
        add_argument(in, call, parse_above(in, LEVEL_MATCH));
    } else if (accept(in, "in")) {
        call = call_of(in, word->at, "IN", left);
        expect(in, "(");
        parse_arguments(in, call);
        expect(in, ")");
    } else if (accept(in, "like") || accept(in, "ilike")) {
        call = call_of(in, word->at, word->text, left);
        add_argument(in, call, parse_above(in, LEVEL_MATCH));
        if (accept(in, "escape"))
            add_argument(in, call, parse_above(in, LEVEL_MATCH));
    } else {
        unexpected(in, "BETWEEN, IN or LIKE");
    }
    return negated_if(in, negate, call);
}

static const infix *next_infix(const cursor *in)
{
    for (size_t i = 0; i < COUNT_OF(INFIXES); i++)
        if (token_is(in->next, INFIXES[i].spelling))
            return &INFIXES[i];
    return nullptr;
}

static node *parse_infix(cursor *in, const infix *found, node *left)
{
    if (found->binds == LEVEL_IS)
        return parse_is(in, left);
    if (found->binds == LEVEL_MATCH)
        return parse_match(in, left);
    const place at = (in->next++)->at;
    if (found->binds == LEVEL_CAST)
        return parse_type(in, left);
    node *const call = call_of(in, at, found->function, left);
    add_argument(in, call, parse_above(in, found->binds));
    const infix *const following = next_infix(in);
    if (found->binds == LEVEL_COMPARE && following != nullptr && following->binds == LEVEL_COMPARE)
        fail_at(in->sql, in->next->at, "comparisons cannot be chained; join them with AND");
    return call;
}

/* An expression whose operators all bind tighter than `floor`. */
static node *parse_above(cursor *in, level floor)
{
    descend(in);
    node *left = parse_operand(in);
    for (const infix *found = next_infix(in); found != nullptr && found->binds > floor;
         found = next_infix(in))
        left = parse_infix(in, found, left);
    ascend(in);
    return left;
}

node *parse_expression(cursor *in)
{
    return parse_above(in, LEVEL_NONE);
}
