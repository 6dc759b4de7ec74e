#include "expr/range_offset.h"

#include "column/print.h"
#include "expr/kernel.h"

sw_range_offset sw_range_offset_of(sw_number number, int key_scale, bool is_preceding)
{
    int shift = number.exponent + key_scale;
    sw_big digits = sw_big_of(number.negative != is_preceding ? -number.digits : number.digits);
    unsigned places = shift < 0 ? (unsigned)spill_min((size_t)-shift, SW_MAX_DIGITS) : 0;
    return (sw_range_offset){sw_big_shift(digits, shift > 0 ? shift : 0),
                             sw_big_of(sw_power_of_ten(places))};
}

sw_big sw_whole_units(sw_range_offset offset, bool is_end)
{
    sw_big rest, whole = sw_big_divide(offset.amount, offset.unit, &rest);
    if ((rest.low || rest.high) && offset.amount.negative == is_end)
        whole = sw_big_add(whole, sw_big_of(is_end ? -1 : 1));
    return whole;
}

/* A float counts as the decimal that it prints as, so that 0.1 is a tenth. */
static sw_number number_at(sw_type type, const spill_vector *values, size_t row)
{
    if (!sw_is_floating(type)) {
        spill_int128 value = sw_exact_at(values, row);
        return (sw_number){
            .digits = value < 0 ? -value : value, .exponent = -type.scale, .negative = value < 0};
    }
    char text[SW_MAX_PRINTED];
    sw_number number;
    bool is_finite = sw_parse_number(
        (sw_text){text, sw_print_value(text, type, values, row, SW_FLOATS_FOR_OUTPUT)}, &number);
    return is_finite ? number : (sw_number){0}; /* No other row is wanted. */
}

static spill_status range_target(sw_call *call)
{
    int flags = call->expr->variant;
    spill_int128 past_edge = sw_power_of_ten(SW_MAX_DIGITS);
    for (size_t i = 0; i < call->rows; i++) {
        sw_range_offset offset =
            sw_range_offset_of(number_at(call->expr->args[1]->type, &call->args[1], i),
                               call->expr->type.scale, flags & SW_BOUND_PRECEDES);
        sw_big delta = sw_whole_units(offset, flags & SW_BOUND_ENDS);
        bool descends = flags & SW_BOUND_DESCENDS;
        spill_int128 key = call->args[0].wides[i], target;
        if (!sw_big_narrow(sw_big_add(sw_big_of(descends ? -key : key), delta), SW_MAX_DIGITS,
                           &target))
            target = offset.amount.negative ? -past_edge : past_edge;
        call->out.wides[i] = descends ? -target : target;
    }
    return SPILL_OK;
}

sw_expr *sw_expr_range_target(sw_builder *b, sw_expr *key, sw_expr *offset, int flags)
{
    SW_ASSERT(key->type.id == SW_DECIMAL && key->type.precision == SW_MAX_DIGITS);
    return offset ? sw_expr_binary(b, range_target, flags, key->type, key, offset) : NULL;
}
