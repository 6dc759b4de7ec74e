/* Operators, from the tightest to the loosest. Spellings that only combine others, such as BETWEEN,
 * become those others here. */
#include "sql/parser.h"

typedef struct {
    const char *phrase;
    sw_ast_kind kind;
    int variant;
    const char *function; /* Of a call. */
} operator_spelling;

static const operator_spelling products[] = {{"*", SW_AST_ARITHMETIC, .variant = SW_MULTIPLY},
                                             {"/", SW_AST_ARITHMETIC, .variant = SW_DIVIDE},
                                             {"%", SW_AST_ARITHMETIC, .variant = SW_MODULO},
                                             {"DIV", SW_AST_ARITHMETIC, .variant = SW_DIV},
                                             {0}};

static const operator_spelling sums[] = {{"+", SW_AST_ARITHMETIC, .variant = SW_ADD},
                                         {"-", SW_AST_ARITHMETIC, .variant = SW_SUBTRACT},
                                         {"||", SW_AST_CONCAT, .variant = 0},
                                         {0}};

static const operator_spelling shifts[] = {{"< <", SW_AST_CALL, .function = "shiftleft"},
                                           {"> > >", SW_AST_CALL, .function = "shiftrightunsigned"},
                                           {"> >", SW_AST_CALL, .function = "shiftright"},
                                           {0}};

/* Each binds more loosely than the one before. */
static const operator_spelling bits[][2] = {{{"&", SW_AST_CALL, .function = "&"}},
                                            {{"^", SW_AST_CALL, .function = "^"}},
                                            {{"|", SW_AST_CALL, .function = "|"}}};

static const operator_spelling comparisons[] = {
    {"=", SW_AST_COMPARE, .variant = SW_EQUAL},
    {"==", SW_AST_COMPARE, .variant = SW_EQUAL},
    {"<>", SW_AST_COMPARE, .variant = SW_LESS | SW_GREATER},
    {"!=", SW_AST_COMPARE, .variant = SW_LESS | SW_GREATER},
    {"<", SW_AST_COMPARE, .variant = SW_LESS},
    {"<=", SW_AST_COMPARE, .variant = SW_LESS | SW_EQUAL},
    {">", SW_AST_COMPARE, .variant = SW_GREATER},
    {">=", SW_AST_COMPARE, .variant = SW_GREATER | SW_EQUAL},
    {"<=>", SW_AST_COMPARE, .variant = SW_EQUAL | SW_NULL_SAFE},
    {0}};

static const operator_spelling conjunctions[] = {{"AND", SW_AST_AND, .variant = 0}, {0}};
static const operator_spelling disjunctions[] = {{"OR", SW_AST_OR, .variant = 0}, {0}};

static sw_ast *unary(sw_parser *p, sw_ast_kind kind, size_t start, sw_ast *operand)
{
    return operand ? sw_ast_add(p, sw_ast_make(p, kind, start), operand) : NULL;
}

static sw_ast *binary(sw_parser *p, sw_ast_kind kind, int variant, sw_ast *left, sw_ast *right)
{
    sw_ast *node =
        left && right ? sw_ast_add(p, unary(p, kind, left->place.start, left), right) : NULL;
    if (node)
        node->variant = variant;
    return node;
}

/* A chain of AND, OR or || becomes one node, however long. */
static sw_ast *parse_chain(sw_parser *p, const operator_spelling *operators,
                           sw_ast *(*operand)(sw_parser *))
{
    sw_ast *left = operand(p);
    for (const operator_spelling *previous = NULL; left;) {
        const operator_spelling *found = operators;
        while (found->phrase && !sw_accept(p, found->phrase))
            found++;
        if (!found->phrase)
            break;
        bool extends = found == previous && found->kind != SW_AST_ARITHMETIC &&
                       found->kind != SW_AST_COMPARE && !found->function;
        sw_ast *right = operand(p);
        left = extends ? sw_ast_add(p, left, right)
                       : binary(p, found->kind, found->variant, left, right);
        if (left && found->function)
            left->name = found->function;
        previous = found;
    }
    return left;
}

static sw_ast *nested(sw_parser *p, sw_ast *(*parse)(sw_parser *))
{
    sw_ast *node = sw_descend(p) ? parse(p) : NULL;
    p->nesting--;
    return node;
}

static sw_ast *parse_signed(sw_parser *p)
{
    size_t start = p->token->place.start;
    if (!sw_sees_literal(p) && sw_accept(p, "-"))
        return unary(p, SW_AST_NEGATE, start, nested(p, parse_signed));
    if (sw_accept(p, "+"))
        return unary(p, SW_AST_PLUS, start, nested(p, parse_signed));
    if (sw_accept(p, "~"))
        return sw_ast_call(p, "~", start, nested(p, parse_signed));
    sw_ast *node = sw_parse_primary(p);
    while (node && sw_accept(p, "::")) {
        sw_type type;
        node = sw_parse_type(p, &type) ? unary(p, SW_AST_CAST, start, node) : NULL;
        if (node)
            node->type = type;
    }
    return node;
}

static sw_ast *parse_product(sw_parser *p)
{
    return parse_chain(p, products, parse_signed);
}

static sw_ast *parse_sum(sw_parser *p)
{
    return parse_chain(p, sums, parse_product);
}

static sw_ast *parse_shift(sw_parser *p)
{
    return parse_chain(p, shifts, parse_sum);
}

static sw_ast *parse_bit_and(sw_parser *p)
{
    return parse_chain(p, bits[0], parse_shift);
}

static sw_ast *parse_bit_xor(sw_parser *p)
{
    return parse_chain(p, bits[1], parse_bit_and);
}

static sw_ast *parse_bit_or(sw_parser *p)
{
    return parse_chain(p, bits[2], parse_bit_xor);
}

sw_ast *sw_parse_comparison(sw_parser *p)
{
    return parse_chain(p, comparisons, parse_bit_or);
}

static sw_ast *parse_is(sw_parser *p, sw_ast *operand)
{
    if (sw_accept(p, "NULL") || sw_accept(p, "UNKNOWN"))
        return unary(p, SW_AST_IS_NULL, operand->place.start, operand);
    if (sw_sees(p, "TRUE") || sw_sees(p, "FALSE"))
        return binary(p, SW_AST_COMPARE, SW_EQUAL | SW_NULL_SAFE, operand, sw_parse_literal(p));
    if (sw_accept(p, "DISTINCT FROM"))
        return binary(p, SW_AST_COMPARE, SW_LESS | SW_GREATER | SW_NULL_SAFE, operand,
                      sw_parse_comparison(p));
    return sw_unexpected(p, "NULL, TRUE, FALSE or DISTINCT FROM");
}

static sw_ast *parse_between(sw_parser *p, sw_ast *operand)
{
    sw_ast *above =
        binary(p, SW_AST_COMPARE, SW_GREATER | SW_EQUAL, operand, sw_parse_comparison(p));
    if (!above || !sw_expect(p, "AND"))
        return NULL;
    return binary(p, SW_AST_AND, 0, above,
                  binary(p, SW_AST_COMPARE, SW_LESS | SW_EQUAL, operand, sw_parse_comparison(p)));
}

static sw_ast *parse_member(sw_parser *p)
{
    sw_ast *member = sw_parse_expr(p);
    if (member && member->untyped_text && strchr(member->untyped_text, ','))
        return sw_sql_fail(
            p->sql, member->place,
            "this variable has a comma, but is one value and no list; use a variable "
            "for each member, or put it in quotes for one string");
    return member;
}

static sw_ast *parse_in_subquery(sw_parser *p, sw_ast *operand)
{
    sw_ast *node = sw_parse_subquery_node(p, SW_AST_IN_SUBQUERY, operand->place.start);
    if (operand->kind != SW_AST_ROW)
        return sw_ast_add(p, node, operand);
    for (size_t i = 0; i < operand->arg_count; i++)
        node = sw_ast_add(p, node, operand->args[i]);
    return node;
}

static sw_ast *parse_in(sw_parser *p, sw_ast *operand)
{
    if (sw_sees_subquery(p))
        return parse_in_subquery(p, operand);
    sw_ast *node = sw_expect(p, "(") ? unary(p, SW_AST_IN, operand->place.start, operand) : NULL;
    while (node) {
        node = p->token->kind == SW_TOKEN_LIST ? sw_parse_list_variable(p, node)
                                               : sw_ast_add(p, node, parse_member(p));
        if (node && sw_accept(p, ")")) {
            node->place.end = p->token[-1].place.end;
            return node;
        }
        if (node && !sw_accept(p, ","))
            return sw_unexpected(p, "a comma or )");
    }
    return NULL;
}

static sw_ast *like(sw_parser *p, sw_ast *operand, sw_ast *pattern, bool ignores_case)
{
    if (pattern && ignores_case) {
        operand = sw_ast_call(p, "lower", operand->place.start, operand);
        pattern = sw_ast_call(p, "lower", pattern->place.start, pattern);
    }
    return binary(p, SW_AST_LIKE, '\\', operand, pattern);
}

/* From after the opening parenthesis. A NOT before it belongs to each pattern. */
static sw_ast *parse_like_list(sw_parser *p, sw_ast *operand, sw_ast_kind kind, bool ignores_case,
                               bool negated)
{
    sw_ast *node = sw_ast_make(p, kind, operand->place.start);
    do {
        sw_ast *test = node ? like(p, operand, sw_parse_expr(p), ignores_case) : NULL;
        node =
            sw_ast_add(p, node, negated ? unary(p, SW_AST_NOT, operand->place.start, test) : test);
    } while (node && sw_accept(p, ","));
    return node && sw_expect(p, ")") ? node : NULL;
}

static sw_ast *parse_like(sw_parser *p, sw_ast *operand, bool *negated)
{
    bool ignores_case = sw_token_is(p->token++, "ILIKE"), needs_all = sw_accept(p, "ALL (");
    if (needs_all || sw_accept(p, "ANY (") || sw_accept(p, "SOME (")) {
        sw_ast *list =
            parse_like_list(p, operand, needs_all ? SW_AST_AND : SW_AST_OR, ignores_case, *negated);
        *negated = false;
        return list;
    }
    sw_ast *node = like(p, operand, sw_parse_comparison(p), ignores_case);
    if (!node || !sw_accept(p, "ESCAPE"))
        return node;
    if (p->token->kind != SW_TOKEN_STRING || p->token->length != 1)
        return sw_unexpected(p, "one ASCII character in quotes");
    node->variant = (unsigned char)p->token++->text[0];
    return node;
}

static sw_ast *parse_predicate(sw_parser *p)
{
    static const char *const negatable[] = {"NOT BETWEEN", "NOT IN",     "NOT LIKE", "NOT ILIKE",
                                            "NOT RLIKE",   "NOT REGEXP", NULL};
    sw_ast *node = sw_parse_comparison(p);
    if (!node)
        return NULL;
    size_t start = node->place.start;
    bool is = sw_accept(p, "IS"),
         negated = (is || sw_sees_any(p, negatable)) && sw_accept(p, "NOT");
    if (is)
        node = parse_is(p, node);
    else if (sw_accept(p, "BETWEEN"))
        node = parse_between(p, node);
    else if (sw_accept(p, "IN"))
        node = parse_in(p, node);
    else if (sw_sees(p, "LIKE") || sw_sees(p, "ILIKE"))
        node = parse_like(p, node, &negated);
    else if (sw_accept(p, "RLIKE") || sw_accept(p, "REGEXP"))
        node = binary(p, SW_AST_RLIKE, 0, node, sw_parse_comparison(p));
    return negated ? unary(p, SW_AST_NOT, start, node) : node;
}

static sw_ast *parse_not(sw_parser *p)
{
    size_t start = p->token->place.start;
    if (sw_accept(p, "NOT") || sw_accept(p, "!"))
        return unary(p, SW_AST_NOT, start, nested(p, parse_not));
    return parse_predicate(p);
}

static sw_ast *parse_and(sw_parser *p)
{
    return parse_chain(p, conjunctions, parse_not);
}

static sw_ast *parse_or(sw_parser *p)
{
    return parse_chain(p, disjunctions, parse_and);
}

sw_ast *sw_parse_expr(sw_parser *p)
{
    return nested(p, parse_or);
}
