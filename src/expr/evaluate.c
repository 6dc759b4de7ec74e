/* Rows go through the tree a chunk at a time, so that intermediate results stay in cache. */
#include "expr/evaluate.h"

#include "expr/kernel.h"

enum { CHUNK = 512 };  /* Rows: 4 KiB of 64-bit values for each intermediate result. */
enum { FEW_ARGS = 3 }; /* A call with more keeps its operands in the arena, not on the stack. */

/* An expression that keeps more intermediate results than this at once gets shorter chunks, so that
 * what each thread needs for it stays about the same. */
enum { MOST_RESULTS = 16, LEAST_CHUNK = 16 };

/* Room for one intermediate result, and for two masks of rows. */
typedef struct scratch {
    struct scratch *below;
    uint8_t *nulls, *undecided, *taken; /* They follow the values. */
    spill_int128 values[];
} scratch;

typedef struct {
    spill_budget *budget;
    const sw_rows *input;
    size_t chunk, from, rows;
    scratch *used, *spare; /* Two stacks. */
    sw_arena strings;
    sw_packer result, scratch;
    size_t room_left;
    spill_error *err;
} evaluator;

static scratch *pop(scratch **stack)
{
    scratch *top = *stack;
    *stack = top->below;
    return top;
}

static void push(scratch **stack, scratch *top)
{
    top->below = *stack;
    *stack = top;
}

static scratch *create_scratch(const evaluator *ev)
{
    enum { MASKS = 3 };
    scratch *buffer = spill_alloc(
        ev->budget, sizeof *buffer + ev->chunk * (sizeof *buffer->values + MASKS), ev->err);
    if (buffer) {
        buffer->nulls = (uint8_t *)(buffer->values + ev->chunk);
        buffer->undecided = buffer->nulls + ev->chunk;
        buffer->taken = buffer->undecided + ev->chunk;
    }
    return buffer;
}

static scratch *acquire(evaluator *ev)
{
    scratch *buffer = ev->spare ? pop(&ev->spare) : create_scratch(ev);
    if (buffer)
        push(&ev->used, buffer);
    return buffer;
}

/* Frees all that was acquired since `used` was `mark`. */
static void release_to(evaluator *ev, const scratch *mark)
{
    while (ev->used != mark)
        push(&ev->spare, pop(&ev->used));
}

static void finish(evaluator *ev)
{
    release_to(ev, NULL);
    while (ev->spare)
        spill_free(pop(&ev->spare));
    spill_buffer_release(ev->result.bytes.buffer);
    spill_buffer_release(ev->scratch.bytes.buffer);
    sw_arena_clear(&ev->strings);
}

static spill_vector vector_in(scratch *buffer, sw_type type)
{
    return (spill_vector){.kind = sw_type_kind(type), .values = buffer->values};
}

static spill_status evaluate(evaluator *ev, const sw_expr *expr, const uint8_t *active,
                             spill_vector *out);

SPILL_VECTORIZED static void broadcast(const sw_value *value, spill_vector *out, size_t rows)
{
    if (spill_kind_width(out->kind) == sizeof(int64_t)) {
        int64_t *to = out->ints, bits = value->integer;
        for (size_t i = 0; i < rows; i++)
            to[i] = bits;
    } else {
        spill_int128 *to = out->wides, bits = value->wide;
        for (size_t i = 0; i < rows; i++)
            to[i] = bits;
    }
}

spill_status sw_vector_of_constant(spill_budget *budget, const sw_value *value, sw_type type,
                                   size_t rows, spill_vector *out, spill_error *err)
{
    SPILL_TRY(spill_vector_create(budget, sw_type_kind(type), rows, value->is_null, out, err));
    broadcast(value, out, rows);
    if (value->is_null)
        memset(out->nulls, 1, rows);
    return spill_vector_seal(budget, out, rows, err);
}

static spill_status evaluate_constant(evaluator *ev, const sw_expr *expr, spill_vector *out)
{
    scratch *buffer = acquire(ev);
    if (!buffer)
        return SPILL_NO_MEMORY;
    *out = vector_in(buffer, expr->type);
    broadcast(&expr->value, out, ev->rows);
    if (expr->value.is_null)
        out->nulls = memset(buffer->nulls, 1, ev->rows);
    return SPILL_OK;
}

static void inherit_nulls(sw_call *call, const uint8_t *restrict nulls)
{
    uint8_t *restrict to = call->out.nulls;
    if (!to)
        call->out.nulls = memcpy(call->null_buffer, nulls, call->rows);
    for (size_t i = 0, rows = call->rows; to && i < rows; i++)
        to[i] |= nulls[i];
}

/* Runs a kernel that has failed again, on one row at a time. */
static spill_status try_each_row(sw_call *call)
{
    size_t count = call->expr->arg_count;
    spill_vector *args = SW_NEW(call->strings, spill_vector, count, call->err);
    if (!args)
        return SPILL_NO_MEMORY;
    if (!call->out.nulls)
        call->out.nulls = memset(call->null_buffer, 0, call->rows);
    for (size_t row = 0; row < call->rows; row++) {
        sw_call one = *call;
        for (size_t i = 0; i < count; i++)
            args[i] = spill_vector_view(&call->args[i], row);
        one.args = args;
        one.out = spill_vector_view(&call->out, row);
        one.rows = 1;
        one.active = call->active ? call->active + row : NULL;
        spill_status status = call->expr->kernel(&one);
        call->out.nulls[row] |= status == SPILL_BAD_DATA;
        SPILL_TRY(status == SPILL_BAD_DATA ? SPILL_OK : status);
    }
    return SPILL_OK;
}

static spill_status evaluate_call(evaluator *ev, const sw_expr *expr, const uint8_t *active,
                                  spill_vector *out)
{
    spill_vector few[FEW_ARGS], *args = few;
    if (expr->arg_count > FEW_ARGS)
        args = SW_NEW(&ev->strings, spill_vector, expr->arg_count, ev->err);
    if (!args)
        return SPILL_NO_MEMORY;
    const scratch *mark = ev->used;
    for (size_t i = 0; i < expr->arg_count; i++)
        SPILL_TRY(evaluate(ev, expr->args[i], active, &args[i]));
    scratch *buffer = acquire(ev);
    if (!buffer)
        return SPILL_NO_MEMORY;
    sw_call call = {.expr = expr,
                    .args = args,
                    .out = vector_in(buffer, expr->type),
                    .rows = ev->rows,
                    .active = active,
                    .null_buffer = buffer->nulls,
                    .strings = &ev->strings,
                    .result = &ev->result,
                    .scratch = &ev->scratch,
                    .room_left = ev->input->room_left ? ev->input->room_left : &ev->room_left,
                    .err = ev->err};
    for (size_t i = 0; i < expr->arg_count && !expr->sees_nulls; i++)
        if (args[i].nulls)
            inherit_nulls(&call, args[i].nulls);
    spill_status status = expr->kernel(&call);
    SPILL_TRY(status == SPILL_BAD_DATA && expr->is_lenient ? try_each_row(&call) : status);
    *out = call.out;
    spill_vector_clear_nulls(out, ev->rows);
    SW_ASSERT(ev->used == buffer);
    pop(&ev->used); /* The result outlives its operands. */
    release_to(ev, mark);
    push(&ev->used, buffer);
    return SPILL_OK;
}

/* Starts AND, OR or CASE. These short-circuit: each operand is evaluated only for the rows that
 * the earlier ones left undecided. */
static scratch *begin_lazy(evaluator *ev, const sw_expr *expr, const uint8_t *active,
                           spill_vector *out)
{
    scratch *buffer = acquire(ev);
    if (!buffer)
        return NULL;
    *out = vector_in(buffer, expr->type);
    memset(buffer->values, 0, ev->rows * spill_kind_width(out->kind));
    memset(buffer->nulls, 0, ev->rows);
    if (active)
        memcpy(buffer->undecided, active, ev->rows);
    else
        memset(buffer->undecided, 1, ev->rows);
    return buffer;
}

/* Moves the rows whose operand is `truth` from `undecided` to `taken`. */
SPILL_VECTORIZED static void take_rows(uint8_t *restrict undecided, uint8_t *restrict taken,
                                       const spill_vector *operand, uint8_t truth, size_t rows)
{
    const int64_t *restrict values = operand->ints;
    const uint8_t *restrict nulls = operand->nulls;
    for (size_t i = 0; i < rows; i++)
        taken[i] = undecided[i] & ((uint8_t)values[i] ^ truth ^ 1);
    for (size_t i = 0; nulls && i < rows; i++)
        taken[i] &= nulls[i] ^ 1;
    for (size_t i = 0; i < rows; i++)
        undecided[i] ^= taken[i];
}

SPILL_VECTORIZED static void conclude_logic(int64_t *restrict values, uint8_t *restrict nulls,
                                            const uint8_t *restrict undecided, uint8_t decisive,
                                            size_t rows)
{
    for (size_t i = 0; i < rows; i++) {
        nulls[i] &= undecided[i];
        values[i] = (undecided[i] ^ decisive) & (nulls[i] ^ 1);
    }
}

static spill_status evaluate_logic(evaluator *ev, const sw_expr *expr, const uint8_t *active,
                                   spill_vector *out)
{
    scratch *buffer = begin_lazy(ev, expr, active, out);
    if (!buffer)
        return SPILL_NO_MEMORY;
    uint8_t decisive = expr->kind == SW_EXPR_OR;
    for (size_t a = 0; a < expr->arg_count && memchr(buffer->undecided, 1, ev->rows); a++) {
        spill_vector operand;
        SPILL_TRY(evaluate(ev, expr->args[a], buffer->undecided, &operand));
        take_rows(buffer->undecided, buffer->taken, &operand, decisive, ev->rows);
        if (operand.nulls) {
            uint8_t *restrict nulls = out->nulls = buffer->nulls;
            for (size_t i = 0, rows = ev->rows; i < rows; i++)
                nulls[i] |= operand.nulls[i];
        }
        release_to(ev, buffer);
    }
    conclude_logic(out->ints, buffer->nulls, buffer->undecided, decisive, ev->rows);
    return SPILL_OK;
}

/* The rows of `out` are still zero where `taken` is set. */
SPILL_VECTORIZED static void blend(spill_vector *out, const spill_vector *branch,
                                   const uint8_t *restrict taken, size_t rows)
{
    if (spill_kind_width(out->kind) == sizeof(int64_t)) {
        int64_t *restrict to = out->ints;
        const int64_t *restrict from = branch->ints;
        for (size_t i = 0; i < rows; i++)
            to[i] |= from[i] & -(int64_t)taken[i];
    } else {
        for (size_t i = 0; i < rows; i++)
            if (taken[i])
                out->wides[i] = branch->wides[i];
    }
    for (size_t i = 0; branch->nulls && i < rows; i++)
        out->nulls[i] |= branch->nulls[i] & taken[i];
}

static spill_status evaluate_case(evaluator *ev, const sw_expr *expr, const uint8_t *active,
                                  spill_vector *out)
{
    scratch *buffer = begin_lazy(ev, expr, active, out);
    if (!buffer)
        return SPILL_NO_MEMORY;
    for (size_t a = 0; a < expr->arg_count && memchr(buffer->undecided, 1, ev->rows); a++) {
        spill_vector operand;
        const uint8_t *taken = buffer->undecided;
        if (a + 1 < expr->arg_count) {
            SPILL_TRY(evaluate(ev, expr->args[a++], buffer->undecided, &operand));
            take_rows(buffer->undecided, buffer->taken, &operand, 1, ev->rows);
            taken = buffer->taken;
        }
        if (memchr(taken, 1, ev->rows)) {
            SPILL_TRY(evaluate(ev, expr->args[a], taken, &operand));
            if (operand.nulls)
                out->nulls = buffer->nulls;
            blend(out, &operand, taken, ev->rows);
        }
        release_to(ev, buffer);
    }
    return SPILL_OK;
}

static spill_status evaluate(evaluator *ev, const sw_expr *expr, const uint8_t *active,
                             spill_vector *out)
{
    switch (expr->kind) {
    case SW_EXPR_COLUMN:
        *out = spill_vector_view(
            &ev->input->vectors[ev->input->vector_of_slot[expr->slot - ev->input->first_slot]],
            ev->from);
        return SPILL_OK;
    case SW_EXPR_CONSTANT:
        return evaluate_constant(ev, expr, out);
    case SW_EXPR_RETYPE:
        return evaluate(ev, expr->args[0], active, out);
    case SW_EXPR_CALL:
        return evaluate_call(ev, expr, active, out);
    case SW_EXPR_CASE:
        return evaluate_case(ev, expr, active, out);
    default:
        return evaluate_logic(ev, expr, active, out);
    }
}

/* A call keeps each operand's result until it has its own. The other forms keep one at a time. */
static size_t results_at_once(const sw_expr *expr)
{
    bool is_call = expr->kind == SW_EXPR_CALL;
    size_t most = is_call ? expr->arg_count + 1 : 1;
    for (size_t i = 0; i < expr->arg_count; i++)
        most = spill_max(most, (is_call ? i : 1) + results_at_once(expr->args[i]));
    return most;
}

static size_t chunk_for(const sw_expr *expr, size_t rows)
{
    if (expr->nodes <= MOST_RESULTS)
        return CHUNK;
    if (rows <= LEAST_CHUNK)
        return LEAST_CHUNK;
    size_t chunk = (size_t)CHUNK * MOST_RESULTS / results_at_once(expr);
    return spill_clamp(chunk / LEAST_CHUNK * LEAST_CHUNK, LEAST_CHUNK, CHUNK);
}

static evaluator evaluator_over(spill_budget *budget, const sw_expr *expr, const sw_rows *rows,
                                spill_error *err)
{
    return (evaluator){.chunk = chunk_for(expr, rows->count),
                       .room_left = SIZE_MAX,
                       .budget = budget,
                       .input = rows,
                       .strings.budget = budget,
                       .result = sw_packer_of(budget, err),
                       .scratch = sw_packer_of(budget, err),
                       .err = err};
}

static spill_status evaluate_chunk(evaluator *ev, const sw_expr *expr, spill_vector *out)
{
    release_to(ev, NULL);
    ev->rows = spill_min(ev->chunk, ev->input->count - ev->from);
    return evaluate(ev, expr, NULL, out);
}

spill_status sw_evaluate(spill_budget *budget, const sw_expr *expr, const sw_rows *rows,
                         spill_vector *out, spill_error *err)
{
    SPILL_TRY(spill_vector_create(budget, sw_type_kind(expr->type), rows->count, true, out, err));
    evaluator ev = evaluator_over(budget, expr, rows, err);
    spill_status status = SPILL_OK;
    for (; status == SPILL_OK && ev.from < rows->count; ev.from += ev.chunk) {
        spill_vector chunk;
        status = evaluate_chunk(&ev, expr, &chunk);
        if (status == SPILL_OK)
            spill_vector_copy(out, ev.from, &chunk, 0, ev.rows);
    }
    if (status == SPILL_OK)
        status = spill_vector_seal(budget, out, rows->count, err);
    finish(&ev);
    return status;
}

SPILL_VECTORIZED static size_t list_true(const int64_t *restrict truths, size_t rows, size_t first,
                                         uint32_t *restrict selected)
{
    int64_t any = 0;
    for (size_t i = 0; i < rows; i++)
        any |= truths[i];
    size_t count = 0;
    for (size_t i = 0; any && i < rows; i++) {
        selected[count] = (uint32_t)(first + i);
        count += (size_t)truths[i];
    }
    return count;
}

spill_status sw_select(spill_budget *budget, const sw_expr *condition, const sw_rows *rows,
                       uint32_t *selected, size_t *count, spill_error *err)
{
    SW_ASSERT(sw_type_kind(condition->type) == SPILL_INT64 && rows->count <= UINT32_MAX);
    *count = 0;
    evaluator ev = evaluator_over(budget, condition, rows, err);
    spill_status status = SPILL_OK;
    for (; status == SPILL_OK && ev.from < rows->count; ev.from += ev.chunk) {
        spill_vector truths;
        status = evaluate_chunk(&ev, condition, &truths);
        if (status == SPILL_OK)
            *count += list_true(truths.ints, ev.rows, ev.from, selected + *count);
        sw_arena_clear(&ev.strings);
    }
    finish(&ev);
    return status;
}
