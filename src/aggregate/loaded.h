/* aggregate/loaded.h: an extension's aggregate, fitted to the same loops as the built-in ones. */
#ifndef SW_AGGREGATE_LOADED_H
#define SW_AGGREGATE_LOADED_H

#include "aggregate/aggregate.h"

typedef struct {
    sw_aggregate aggregate; /* Set by `sw_fit_loaded`. */
    const spillway_aggregate *source;
    const sw_type *argument_types;
    size_t argument_count;
    sw_type result_type;
} sw_loaded_aggregate;

void sw_fit_loaded(sw_loaded_aggregate *loaded);

/* The choice's `aggregate` arrives set to that of an sw_loaded_aggregate. */
sw_aggregate_chooser sw_choose_loaded;

#endif
