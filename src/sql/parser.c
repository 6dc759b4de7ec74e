#include "sql/parser.h"

#include "column/print.h"

#include <strings.h>

enum { MAX_NESTING = 200 };

static bool token_matches(const sw_token *token, const char *text, size_t length)
{
    return (token->kind == SW_TOKEN_WORD || token->kind == SW_TOKEN_SYMBOL) &&
           token->length == length && strncasecmp(token->text, text, length) == 0;
}

bool sw_token_is(const sw_token *token, const char *text)
{
    return token_matches(token, text, strlen(text));
}

/* How many tokens the phrase takes; 0 if it does not match. */
static size_t match(const sw_token *tokens, const char *phrase)
{
    size_t count = 0;
    while (*phrase) {
        size_t length = strcspn(phrase, " ");
        if (!token_matches(&tokens[count++], phrase, length))
            return 0;
        phrase += length + (phrase[length] == ' ');
    }
    return count;
}

bool sw_sees(const sw_parser *p, const char *phrase)
{
    return match(p->token, phrase);
}

bool sw_accept(sw_parser *p, const char *phrase)
{
    size_t count = match(p->token, phrase);
    p->token += count;
    return count;
}

bool sw_expect(sw_parser *p, const char *phrase)
{
    return sw_accept(p, phrase) || sw_unexpected(p, phrase);
}

const char *sw_sees_any(const sw_parser *p, const char *const *phrases)
{
    while (*phrases && !sw_sees(p, *phrases))
        phrases++;
    return *phrases;
}

bool sw_sees_list(const sw_parser *p, sw_parser *after)
{
    sw_parser ahead = *p;
    for (size_t depth = sw_accept(&ahead, "("); depth && ahead.token->kind != SW_TOKEN_END;
         ahead.token++) {
        if (depth == 1 && sw_sees(&ahead, ","))
            return true;
        depth += (size_t)sw_sees(&ahead, "(") - (size_t)sw_sees(&ahead, ")");
    }
    if (after)
        *after = ahead;
    return false;
}

void *sw_unexpected(sw_parser *p, const char *wanted)
{
    sw_place place = p->token->place;
    if (p->token->kind == SW_TOKEN_END)
        return sw_sql_fail(p->sql, place, "expected %s, but the text ends", wanted);
    if (sw_sees(p, ":") && p->token[1].kind == SW_TOKEN_WORD &&
        !sw_is_word_byte(p->sql->text[place.start - (place.start > 0)]))
        return sw_sql_fail(p->sql, place, "%s has no value; pass --var %s=VALUE", p->token[1].text,
                           p->token[1].text);
    return sw_sql_fail(p->sql, place, "expected %s, but found %s", wanted,
                       sw_excerpt_of(p->sql->text + place.start, place.end - place.start).text);
}

bool sw_refuse(sw_parser *p, const char *const *phrases, const char *advice)
{
    const char *found = sw_sees_any(p, phrases);
    if (!found)
        return true;
    int length = (int)strcspn(found, "("); /* A parenthesis only tells the keyword from a name. */
    return sw_sql_fail(p->sql, p->token->place, "%.*s is not supported; %s",
                       length - (found[length] != 0), found, advice);
}

const char *sw_name_in(const sw_token *token)
{
    return token->kind == SW_TOKEN_WORD || token->kind == SW_TOKEN_QUOTED_NAME ? token->text
                                                                               : token->as_name;
}

bool sw_sees_name(const sw_parser *p)
{
    return sw_name_in(p->token);
}

const char *sw_parse_name(sw_parser *p, const char *wanted)
{
    if (p->token->variable && p->token->kind == SW_TOKEN_STRING)
        return p->token++->text;
    return sw_sees_name(p) ? sw_name_in(p->token++) : sw_unexpected(p, wanted);
}

const char *sw_parse_string(sw_parser *p, const char *wanted)
{
    return p->token->kind == SW_TOKEN_STRING ? p->token++->text : sw_unexpected(p, wanted);
}

void sw_prefer_name(sw_ast *node)
{
    if (node->kind == SW_AST_LITERAL && node->name)
        *node = (sw_ast){.kind = SW_AST_NAME, .place = node->place, .name = node->name};
}

bool sw_descend(sw_parser *p)
{
    p->is_too_deep |= ++p->nesting > MAX_NESTING;
    return !p->is_too_deep ||
           sw_sql_fail(p->sql, p->token->place,
                       "the query nests more than %d levels deep; flatten it", MAX_NESTING);
}

sw_ast *sw_ast_make(sw_parser *p, sw_ast_kind kind, size_t start)
{
    sw_ast *node = SW_SQL_NEW(p->sql, sw_ast);
    if (node)
        *node = (sw_ast){.kind = kind, .place = {start, p->token[-1].place.end}};
    return node;
}

sw_ast *sw_ast_add(sw_parser *p, sw_ast *node, sw_ast *operand)
{
    sw_ast **added = node && operand ? SW_SQL_PUSH(p->sql, node->args, node->arg_count) : NULL;
    if (!added)
        return NULL;
    *added = operand;
    node->place.end = p->token[-1].place.end;
    node->depth = spill_max(node->depth, operand->depth + 1);
    p->is_too_deep |= node->depth > SW_MAX_EXPR_DEPTH;
    if (p->is_too_deep)
        return sw_sql_fail(
            p->sql, operand->place,
            "this expression is more than %d levels deep; compute some of it in a subquery",
            SW_MAX_EXPR_DEPTH);
    return node;
}

sw_ast *sw_ast_call(sw_parser *p, const char *name, size_t start, sw_ast *operand)
{
    sw_ast *node = operand ? sw_ast_add(p, sw_ast_make(p, SW_AST_CALL, start), operand) : NULL;
    if (node)
        node->name = name;
    return node;
}
