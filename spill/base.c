#include "spill/base.h"

#include <stdarg.h>
#include <stdio.h>

void spill_error_set(spill_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

spill_size_text spill_describe_size(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024; unit++)
        amount /= 1024;
    spill_size_text size;
    bool whole = amount >= 100 || amount == (double)(uint64_t)amount;
    snprintf(size.text, sizeof size.text, "%.*f %s", whole ? 0 : 1, amount, units[unit]);
    return size;
}
