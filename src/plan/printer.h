/* plan/printer.h: text about a query. */
#ifndef SW_PLAN_PRINTER_H
#define SW_PLAN_PRINTER_H

#include "sql/query.h"

/* Stops at the first failure, and remembers it. */
typedef struct {
    const sw_query *query;
    spill_bytes *out;
    spill_status status;
    spill_error *err;
} sw_printer;

void sw_print(sw_printer *p, const char *format, ...) SPILL_PRINTF(2, 3);

#endif
