#include "column/float_text.h"

#include <charconv>
#include <cstring>

template <typename Real> static bool parse(const char *text, const char *end, double *out)
{
    Real value = 0;
    auto result = std::from_chars(text, end, value);
    *out = value;
    return result.ec == std::errc() && result.ptr == end;
}

bool sw_float_parse(const char *text, size_t length, bool single, double *out)
{
    return single ? parse<float>(text, text + length, out)
                  : parse<double>(text, text + length, out);
}

void sw_float_shortest(double magnitude, bool single, sw_float_digits *out)
{
    char text[40] = {}; // d[.ddd]e±dd[d]
    const auto format = std::chars_format::scientific;
    const char *end = single ? std::to_chars(text, text + sizeof text, float(magnitude), format).ptr
                             : std::to_chars(text, text + sizeof text, magnitude, format).ptr;
    const char *mark = end[-4] == 'e' ? end - 4 : end - 5;
    out->digits[0] = text[0];
    std::memcpy(out->digits + 1, text + 2, 16);
    out->count = mark == text + 1 ? 1 : int(mark - text) - 1;
    int exponent = 0;
    for (const char *digit = mark + 2; digit < end; digit++)
        exponent = 10 * exponent + (*digit - '0');
    out->exponent = mark[1] == '-' ? -exponent : exponent;
}
