#include "plan/printer.h"

#include <stdarg.h>
#include <stdio.h>

void sw_print(sw_printer *p, const char *format, ...)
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
