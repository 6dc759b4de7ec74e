/* ptf/loaded.h: an extension's table function, fitted to the operator. */
#ifndef SW_PTF_LOADED_H
#define SW_PTF_LOADED_H

#include "ptf/function.h"

typedef struct {
    sw_table_function function;
    const spillway_table_function *source;
} sw_loaded_table_function;

/* Fills in all but the arguments and the added columns. */
void sw_fit_loaded_table_function(sw_loaded_table_function *loaded);

#endif
