/* The plan as text, one operator after another in the order that rows flow. */
#include "plan/plan.h"

#include <stdarg.h>
#include <stdio.h>

/* Stops at the first failure, and remembers it. */
typedef struct {
    const sw_query *query;
    spill_bytes *out;
    spill_status status;
    spill_error *err;
} printer;

SPILL_PRINTF(2, 3) static void print(printer *p, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (p->status == SPILL_OK)
        p->status =
            spill_bytes_append(p->out, text, spill_min((size_t)length, sizeof text - 1), p->err);
}

static void print_column(printer *p, size_t index, const sw_column *column)
{
    print(p, "%s %s %s", index ? "," : "", column->name, sw_type_name(column->type).text);
}

static const char *text_of(const printer *p, const sw_expr *expr)
{
    return expr->kind == SW_EXPR_COLUMN ? p->query->slots[expr->slot].name
           : expr->sql                  ? expr->sql
                                        : "a conversion";
}

static void print_projection(printer *p, const sw_projection *projection)
{
    for (size_t i = 0; i < projection->computed_count; i++)
        if (projection->computed[i]->sql) /* The others only serve a window function. */
            print(p, "compute  %s: %s\n", text_of(p, projection->computed[i]),
                  sw_type_name(projection->computed[i]->type).text);
    if (projection->condition)
        print(p, "filter   %s\n", text_of(p, projection->condition));
}

static void print_keys(printer *p, const sw_step *step)
{
    for (const sw_sort_key *key = step->keys; key < step->keys + step->key_count; key++)
        print(p, "%s %s%s%s", key > step->keys ? "," : "", p->query->slots[key->column].name,
              key->descending ? " DESC" : "",
              key->nulls_first != key->descending ? ""
              : key->nulls_first                  ? " NULLS FIRST"
                                                  : " NULLS LAST");
}

static void print_sort(printer *p, const sw_step *step)
{
    print(p, "sort    ");
    print_keys(p, step);
    if (step->limit != UINT64_MAX)
        print(p, ", keeping the first %llu rows", (unsigned long long)step->limit);
    print(p, "; may spill\n");
}

static void print_call(printer *p, const sw_window_call *call, const char *strategy,
                       const char *holding)
{
    if (call->is_auxiliary)
        return;
    print(p, "window   %s: %s\n           by %s%s; %s\n", call->sql, sw_type_name(call->type).text,
          strategy, call->frame.exclusion ? ", on each side of what is excluded" : "", holding);
}

static void print_grouping(printer *p, const sw_step *step)
{
    print(p, "group   ");
    print_keys(p, step);
    print(p, "%s; streams\n", step->key_count ? "" : " all rows");
    for (const sw_window_call *call = step->calls; call < step->calls + step->call_count; call++)
        if (!call->is_auxiliary)
            print(p, "           %s\n", call->sql);
}

static void print_operator(printer *p, const sw_operator *op)
{
    switch (op->kind) {
    case SW_OP_PROJECT:
        print_projection(p, &op->projection);
        break;
    case SW_OP_NUMBER:
        print(p, "number   the rows, to know their order after later steps\n");
        break;
    case SW_OP_VERIFY:
        print(p, "verify   the order");
        print_keys(p, op->step);
        print(p, "\n");
        break;
    case SW_OP_THIN:
        print(
            p,
            "thin     to the rows that may be among the first %zu of their partition; may spill\n",
            op->thinning.places);
        break;
    case SW_OP_DIVERT:
        print(p, "hash    ");
        print_keys(p, op->step);
        print(p, ", and sort only the keys that do not fit; may spill\n");
        break;
    case SW_OP_REJOIN:
        break;
    case SW_OP_SORT:
        print_sort(p, op->step);
        break;
    case SW_OP_WINDOW:
        for (const sw_window_call *call = op->window.calls;
             call < op->window.calls + op->window.call_count; call++)
            print_call(p, call, sw_call_strategy(call), sw_call_holding(call));
        break;
    case SW_OP_DERIVE:
        print_call(p, op->derivation.call, op->derivation.kind->strategy,
                   op->derivation.kind->holding);
        break;
    case SW_OP_GROUP:
        print_grouping(p, op->step);
        break;
    case SW_OP_LIMIT:
        print(p, "limit    %llu rows, then stop reading\n", (unsigned long long)op->step->limit);
        break;
    }
}

spill_status sw_plan_explain(const sw_plan *plan, spill_bytes *out, spill_error *err)
{
    const sw_query *query = plan->query;
    printer p = {query, out, SPILL_OK, err};
    print(&p, "read     %s:%s", query->table->description, plan->scan.count ? "" : " no columns");
    for (size_t i = 0; i < plan->scan.count; i++)
        print_column(&p, i, &query->table->columns[plan->scan.columns[i]]);
    print(&p, "\n");
    for (size_t i = 0; i < plan->operator_count; i++)
        print_operator(&p, &plan->operators[i]);
    print(&p, "write   ");
    for (size_t i = 0; i < query->output_count; i++)
        print_column(&p, i, &query->outputs[i]);
    print(&p, "\nmemory   %s for held rows; pieces of up to %s on %zu thread%s\n",
          spill_describe_size(plan->sizes.holdable).text,
          spill_describe_size(plan->sizes.piece_bytes).text, plan->sizes.threads,
          plan->sizes.threads == 1 ? "" : "s");
    return p.status;
}
