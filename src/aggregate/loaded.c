/* A state names its definition once it has a row, which keeps all zero bytes the empty state.
 * Several arguments travel as one BINARY: each is its length, then its bytes. */
#include "aggregate/loaded.h"

#include "aggregate/pair.h"
#include "column/public_value.h"
#include "expr/function.h"

typedef struct {
    _Alignas(16) const spillway_aggregate *source;
} state_header;

/* The extension's own state follows the header. */
#define STATE_OF(bytes)           \
    struct {                      \
        state_header head;        \
        unsigned char own[bytes]; \
    }
typedef STATE_OF(16) small_state;
typedef STATE_OF(64) medium_state;
typedef STATE_OF(SPILLWAY_MAX_AGGREGATE_STATE) large_state;

static spill_status pack(sw_call *call, size_t row)
{
    size_t capacity = 0;
    for (size_t i = 0; i < call->expr->arg_count; i++)
        capacity += sizeof(uint32_t) + sw_text_length(sw_bytes_of(&call->args[i], row));
    char *start;
    SPILL_TRY(sw_call_alloc(call, capacity, &start));
    char *to = start;
    for (size_t i = 0; i < call->expr->arg_count; i++) {
        sw_text bytes = sw_bytes_of(&call->args[i], row);
        to = mempcpy(to, &(uint32_t){(uint32_t)sw_text_length(bytes)}, sizeof(uint32_t));
        to = mempcpy(to, bytes.at, sw_text_length(bytes));
    }
    return sw_return_text(call, row, (sw_text){start, to});
}

static void unpack(const sw_loaded_aggregate *loaded, const char *at, spillway_value *out)
{
    for (size_t i = 0; i < loaded->argument_count; i++) {
        uint32_t length;
        memcpy(&length, at, sizeof length);
        at += sizeof length;
        sw_type_id id = loaded->argument_types[i].id;
        out[i] = (spillway_value){.text = {at, length}};
        if (id != SW_VARCHAR && id != SW_BINARY)
            memcpy(&out[i].integer, at, sizeof out[i].integer);
        if (id == SW_DECIMAL && length == sizeof(int64_t))
            out[i].decimal.high = out[i].integer >> 63;
        else if (id == SW_DECIMAL)
            memcpy(&out[i].decimal, at, sizeof out[i].decimal);
        at += length;
    }
}

static void begin(state_header *state, const spillway_aggregate *source)
{
    state->source = source;
    if (source->init)
        source->init(state + 1);
}

SPILL_INLINE void add(const sw_aggregate *aggregate, state_header *state,
                      const spill_vector *values, size_t row)
{
    const sw_loaded_aggregate *loaded = (const sw_loaded_aggregate *)aggregate;
    spillway_value arguments[SPILLWAY_MAX_ARGUMENTS];
    if (loaded->argument_count == 1)
        *arguments = sw_public_value(loaded->argument_types->id, values, row);
    else
        unpack(loaded, spill_string_data(&values->strings[row]), arguments);
    if (!state->source)
        begin(state, loaded->source);
    loaded->source->add(state + 1, arguments);
}

SPILL_INLINE void combine(state_header *state, const state_header *later, size_t size)
{
    if (!state->source)
        memcpy(state, later, size);
    else if (later->source)
        state->source->combine(state + 1, later + 1);
}

static bool finish(const state_header *state, const sw_finishing *how, spill_vector *out,
                   size_t row)
{
    const spillway_aggregate *source = ((const sw_loaded_aggregate *)how->aggregate)->source;
    large_state empty;
    if (!state->source) {
        empty = (large_state){0};
        begin(&empty.head, source);
        state = &empty.head;
    }
    spillway_value result = {.decimal = {0}};
    bool fits = source->finish(state + 1, &result);
    return sw_store_public_value(&result, how->result_type, out, row) && fits;
}

#define SW_NAME small
#define SW_STATE small_state
#include "aggregate/loaded_template.h"

#define SW_NAME medium
#define SW_STATE medium_state
#include "aggregate/loaded_template.h"

#define SW_NAME large
#define SW_STATE large_state
#include "aggregate/loaded_template.h"

static void adopt(const sw_aggregate *aggregate, sw_state *state)
{
    state_header *header = (state_header *)(void *)state;
    if (header->source)
        header->source = ((const sw_loaded_aggregate *)aggregate)->source;
}

void sw_fit_loaded(sw_loaded_aggregate *loaded)
{
    size_t size = sizeof(state_header) + loaded->source->state_size;
    loaded->aggregate = size <= small.state_bytes    ? small
                        : size <= medium.state_bytes ? medium
                                                     : large;
    loaded->aggregate.adopt = adopt;
}

bool sw_choose_loaded(sw_builder *b, sw_aggregate_choice *choice)
{
    const sw_loaded_aggregate *loaded = (const sw_loaded_aggregate *)choice->aggregate;
    for (size_t i = 0; i < choice->count; i++)
        if (!(choice->args[i] =
                  sw_expr_cast(b, choice->args[i], loaded->argument_types[i], SW_CAST)))
            return false;
    choice->result_type = loaded->result_type;
    choice->argument = choice->count == 1
                           ? choice->args[0]
                           : sw_call_by_rows(b, &(sw_scalar_function){.row_kernel = pack},
                                             sw_type_of(SW_BINARY), choice->args, choice->count);
    return choice->argument;
}
