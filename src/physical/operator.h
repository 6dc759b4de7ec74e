/* physical/operator.h: one operator of a plan. There is one for each node of the optimized query.
 *
 * An operator's file holds its class: how it turns slots into the columns of blocks, what memory it
 * needs, what the plan says of it, and how it opens. A new operator is such a file, and a line of
 * the table in plan.c. Operators live in the plan's arena, and each is opened at most once. */
#ifndef SW_PHYSICAL_OPERATOR_H
#define SW_PHYSICAL_OPERATOR_H

#include "logical/printer.h"
#include "physical/sizes.h"
#include "relational/projection.h"

typedef struct sw_operator sw_operator;
typedef struct sw_planner sw_planner;

/* What cannot be given back, unlike the rows that reservations hold. */
typedef struct {
    size_t morsels; /* In flight. */
    size_t bytes;
    size_t readers; /* Open scans, each with an allowance for its format. */
} sw_memory_use;

typedef struct {
    sw_memory_use giving; /* While it gives rows. */
    sw_memory_use taking; /* If it is blocking: while it takes its input. */
    sw_memory_use brief;  /* What only one operator of a plan has at a time. */
    bool is_blocking;     /* It takes all its input before it gives a row. */

    /* Of a join. */
    sw_memory_use least_giving; /* With its inputs: what it needs if it turns out to be blocking. */
    bool pulls_all_inputs;      /* In turn, block by block. */
} sw_memory_need;

/* In morsels: what the cursors of one operator hold of spilled blocks. */
enum { SW_CURSOR_MORSELS = 6 };

typedef struct {
    const char *name;
    size_t size;   /* Of its own struct, which begins with an sw_operator. */
    bool is_stage; /* It joins its input's stream, and makes none of its own. */

    /* Sets `columns`. Returns false with the cause in the planner's builder. */
    bool (*plan)(sw_operator *op, sw_planner *planner);

    /* NULL if it needs only a stream's morsels, or is a stage. */
    sw_memory_need (*need)(const sw_operator *op, size_t threads);
    void (*explain)(const sw_operator *op, sw_printer *printer);

    /* Opens its inputs too, now or when it needs them. */
    spill_status (*open)(sw_operator *op, sw_job *job, sw_stream **out, spill_error *err);

    /* These two may be NULL. The first finds what `explain` can say only by looking at the input.
     * The second replaces closing the inputs. */
    spill_status (*measure)(sw_operator *op, sw_job *job, spill_error *err);
    void (*close)(sw_operator *op);
} sw_operator_class;

struct sw_operator {
    const sw_operator_class *class;
    const sw_node *node;
    sw_operator **inputs; /* As many as the node has. */
    sw_slots columns;     /* The slot in each column of the blocks that it gives. */
    sw_profile profile;

    /* Both may be NULL. They join the stream that the class opens. */
    sw_projection *selection; /* Drops or reorders the class's columns, to make `columns`. */
    sw_watcher *watcher;
    bool is_closed;
    sw_memory_use waiting; /* Of a CTE, for demand.c: what stays open between its scans. */
    struct {
        double weight, share;
        bool is_done;
    } progress; /* For progress.c. */
};

SPILL_NODISCARD spill_status sw_operator_open(sw_operator *op, sw_job *job, sw_stream **out,
                                              spill_error *err);

/* Says that the operator's stream is gone, or will never be opened, and so are its inputs'. */
void sw_operator_close(sw_operator *op);

/* The `destroy` of a source that holds nothing, and lives in its operator. */
void sw_keep_source(sw_source *source);

/* For an operator whose source is its own member. */
#define SW_OWNER_OF(type, member, pointer) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#endif
