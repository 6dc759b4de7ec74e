/* The pass over a whole script before any of it runs. It goes on after a mistake, to report them
 * all. */
#include "api/script/statements.h"

#include "api/input.h"
#include "files/output.h"
#include "sql/lexer.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_MISTAKES = 100 };

typedef struct {
    sw_script *script;
    size_t mistakes;
    spill_error first;
    spill_bytes others;
    size_t row_statements;
    bool ends_in_rows;
    bool *is_option_used; /* For each table option; NULL if there is none. */
} checker;

/* Any other failure ends the pass. */
static spill_status note(checker *c, spill_status status)
{
    spill_error *err = &c->script->query->error, message = *err;
    if (status != SPILL_BAD_CALL)
        return status;
    if (!c->mistakes++)
        c->first = message;
    else if (c->mistakes <= MOST_MISTAKES) {
        SPILL_TRY(spill_bytes_append(&c->others, "\n", 1, err));
        SPILL_TRY(spill_bytes_append(&c->others, message.message, strlen(message.message), err));
    }
    return SPILL_OK;
}

static int compare_places(const void *a, const void *b)
{
    size_t left = (*(const sw_ast *const *)a)->place.start,
           right = (*(const sw_ast *const *)b)->place.start;
    return (left > right) - (left < right);
}

static spill_status check_calls(checker *c, sw_execution *x)
{
    if (x->context.call_count)
        qsort(x->context.calls, x->context.call_count, sizeof(sw_ast *), compare_places);
    for (size_t i = 0; i < x->context.call_count && c->mistakes <= MOST_MISTAKES; i++) {
        sw_sql sql = x->source;
        if (!sw_check_function_name(&sql, &x->catalog.loaded, x->context.calls[i]))
            SPILL_TRY(note(c, sql.builder.status));
    }
    return SPILL_OK;
}

static void note_tables(checker *c, const sw_script_context *context)
{
    const sw_strings *options = &c->script->query->table_options;
    for (size_t t = 0; c->is_option_used && t < context->table_count; t++)
        for (size_t i = 0; i < options->count; i++)
            c->is_option_used[i] |= sw_is_option_of(options->items[i], context->tables[t]);
}

/* Beside a warehouse any name can be a table's, so only the script can show that one is misspelt.
 * In a kept session, a later script may name it. */
static spill_status check_table_options(const checker *c, spill_error *err)
{
    const spillway_query *query = c->script->query;
    for (size_t i = 0; c->is_option_used && !query->keep_session && i < query->table_options.count;
         i++) {
        const char *entry = query->table_options.items[i];
        if (!c->is_option_used[i] && !sw_is_option_of_given_table(query, entry))
            return spill_fail(err, SPILL_BAD_CALL,
                              "--table-option is for %.*s, which no statement names; spell it as "
                              "the SQL does, or remove it",
                              (int)sw_table_option_owner(entry), entry);
    }
    return SPILL_OK;
}

static spill_status check_rows(checker *c, sw_execution *x)
{
    const sw_script *s = c->script;
    const spillway_query *query = s->query;
    bool is_written = s->purpose == SW_RUNS || s->purpose == SW_ANALYZES;
    if (!c->row_statements++ || s->purpose == SW_EXPLAINS ||
        (is_written && (!query->output || sw_output_is_stream(query->output))))
        return SPILL_OK;
    spill_error_set(x->err,
                    "this is a second statement that gives rows, and %s takes those of only one; "
                    "store the others with INSERT",
                    is_written ? "--output" : "a result");
    return sw_execution_locate(x, s->place, SPILL_BAD_CALL);
}

static spill_status check_statement(checker *c, sw_execution *x)
{
    sw_script *s = c->script;
    x->context.lists_names = true;
    spill_status status = sw_execution_parse(x, s->place);
    spill_error failure = *x->err;
    if (status == SPILL_OK || status == SPILL_BAD_CALL)
        SPILL_TRY(check_calls(c, x));
    *x->err = failure;
    if (status != SPILL_OK)
        return note(c, status);
    note_tables(c, &x->context);
    s->reporter.statements += sw_has_plan(x->statement);
    if ((c->ends_in_rows = sw_gives_rows(x->statement)))
        SPILL_TRY(note(c, check_rows(c, x)));
    return note(c, sw_perform_statement(s));
}

static spill_status check_each(checker *c)
{
    sw_script *s = c->script;
    sw_environment *environment = s->query->environment;
    for (s->place.end = s->start; c->mistakes <= MOST_MISTAKES; s->count++) {
        s->place = sw_find_statement(environment->text, s->place.end,
                                     environment->state.sql.double_quotes);
        if (s->place.start == s->place.end && s->count)
            break;
        spill_status status = sw_execution_begin(&s->execution, &s->reporter, environment->text);
        if (status == SPILL_OK)
            status = check_statement(c, &s->execution);
        sw_execution_end(&s->execution, status);
        SPILL_TRY(status);
    }
    return SPILL_OK;
}

static spill_status check_whole(const checker *c, spill_error *err)
{
    const sw_script *s = c->script;
    const spillway_query *query = s->query;
    SPILL_TRY(check_table_options(c, err));
    if ((s->purpose == SW_STREAMS || s->purpose == SW_DESCRIBES) && !c->ends_in_rows)
        return spill_fail(err, SPILL_BAD_CALL,
                          "the last statement gives no rows, so there is no result; run the script "
                          "instead, or end it with a SELECT");
    if (query->rejects_path && s->reporter.statements > 1)
        return spill_fail(err, SPILL_BAD_CALL,
                          "--rejects serves one query, and this script has %zu; load the text in a "
                          "run of its own",
                          s->reporter.statements);
    if (s->purpose > SW_ANALYZES)
        return SPILL_OK;
    if (c->row_statements && !query->output)
        return spill_fail(err, SPILL_BAD_CALL,
                          "no output is set; set the option output to a path, or to -");
    if (!c->row_statements && query->output && !sw_output_is_stream(query->output) &&
        !query->keep_session)
        return spill_fail(err, SPILL_BAD_CALL,
                          "no statement gives rows for --output; remove it, and give the tables "
                          "their places with --warehouse or --table");
    return SPILL_OK;
}

spill_status sw_check_script(sw_script *s)
{
    spillway_query *query = s->query;
    checker c = {.script = s, .others.budget = query->environment->budget};
    sw_arena arena = {.budget = query->environment->budget};
    /* The first use of that budget takes about 2 MiB of the cap, so most runs avoid it. */
    size_t options = query->table_options.count;
    if (options && !(c.is_option_used = SW_NEW(&arena, bool, options, &query->error)))
        return SPILL_NO_MEMORY;
    s->is_checking = true;
    spill_status status = check_each(&c);
    s->is_checking = false;
    if (status == SPILL_OK && c.mistakes) {
        query->error = c.first;
        status = SPILL_BAD_CALL;
        if ((c.mistakes > 1 || s->count > 1) &&
            asprintf(&query->more_error, "%.*s%s", (int)c.others.size,
                     c.others.size ? c.others.buffer->data : "",
                     c.mistakes > MOST_MISTAKES ? "\nThere may be more. Nothing was run."
                                                : "\nNothing was run.") < 0)
            query->more_error = NULL;
    }
    spill_buffer_release(c.others.buffer);
    status = status == SPILL_OK ? check_whole(&c, &query->error) : status;
    sw_arena_clear(&arena);
    return status;
}
