/* paged/method.h: what paged/frames.c shares with the files that compute one function each. */
#ifndef SW_PAGED_METHOD_H
#define SW_PAGED_METHOD_H

#include "paged/frames.h"
#include "paged/values.h"

enum { SW_MOST_PIECES = 3 };

/* The most paged arrays that a method has, with the values' three. */
#define SW_PAGED_BYTES (sizeof(sw_page_pool) + (size_t)6 * SW_LEAST_PAGES * SW_PAGE)

/* One row's frame. With EXCLUDE it has the rows before the hole, the row itself and the rows after
 * it, of which any may be none. */
typedef struct {
    sw_extent rows[SW_MOST_PIECES], numbers[SW_MOST_PIECES];
    size_t count;
    int64_t row, floor;
    const spill_vector *offset; /* A view of the row's; NULL if the call has no such column. */
} sw_paged_frame;

typedef struct sw_paged_method sw_paged_method;

/* The first member of a method's own state, which starts zeroed. */
typedef struct {
    sw_source source;
    const sw_paged_method *method;
    const sw_window_call *call;
    sw_page_pool pool;
    sw_paged_values values;
    sw_packer buffer;    /* For a method's use. */
    sw_arena strings;    /* The same. They last until the row's result has been taken. */
    size_t string_bytes; /* What a method has put there. */

    size_t sharers;
    sw_cursor loader, requests;
    sw_packer item;
    int64_t row;
} sw_paged_source;

/* Only `solve` is required. Failures go to the pool. */
struct sw_paged_method {
    size_t size;
    bool (*open)(sw_paged_source *self);
    void (*close)(sw_paged_source *self); /* Even after a failure to open. */

    /* Sees each value before it is stored, with its row's floor. False drops it. */
    bool (*admit)(sw_paged_source *self, sw_text item, int64_t floor);

    /* `out` comes as NULL. A string may borrow from `buffer` or `strings`. */
    void (*solve)(sw_paged_source *self, const sw_paged_frame *frame, sw_value *out);

    /* After the values' floor has risen. */
    void (*forget)(sw_paged_source *self);
};

SPILL_NODISCARD spill_status sw_open_paged(const sw_paged_method *method,
                                           const sw_derivation *derivation, sw_spool *spool,
                                           size_t sharers, sw_source **out, spill_error *err);

/* Frees `strings` if they have grown. None may be in use. */
static inline void sw_tidy_strings(sw_paged_source *self)
{
    if (self->string_bytes <= SW_PAGE)
        return;
    sw_arena_clear(&self->strings);
    self->string_bytes = 0;
}

/* Unpacks an item that may be empty, for NULL. */
static inline void sw_unpack_paged(sw_paged_source *self, sw_text item, sw_value *out)
{
    *out = (sw_value){.wide = 0, .is_null = true};
    self->string_bytes += sw_text_length(item);
    if (item.at != item.end && !sw_unpack(item, &self->strings, out, &self->pool.error))
        sw_pool_check(&self->pool, SPILL_NO_MEMORY);
}

/* Defines a derivation's kind from its method. */
#define SW_PAGED_KIND(name, method, how, holds)                                        \
    static spill_status open_##name(const sw_derivation *derivation, sw_spool *spool,  \
                                    size_t sharers, sw_source **out, spill_error *err) \
    {                                                                                  \
        return sw_open_paged(&(method), derivation, spool, sharers, out, err);         \
    }                                                                                  \
    const sw_derivation_kind name = {                                                  \
        .open = open_##name, .strategy = (how), .holding = (holds), .least_bytes = SW_PAGED_BYTES}

#endif
