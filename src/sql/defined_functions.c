/* The functions that are defined by others. */
#include <strings.h>

#include "sql/function_names.h"

#define X_OF_PAIR "if(a IS NULL, NULL, b)"
#define Y_OF_PAIR "if(b IS NULL, NULL, a)"
#define DAYS_AND_HOURS "INTERVAL 1 DAY * a + INTERVAL 1 HOUR * b"

const sw_defined_function sw_defined_functions[] = {
    /* Conditions. */
    {"nvl2", "xxx", "if(a IS NOT NULL, b, c)"},
    {"equal_null", "xx", "a <=> b"},
    {"nullifzero", "x", "nullif(a, 0)"},
    {"zeroifnull", "x", "coalesce(a, 0)"},
    {"nanvl", "xx", "if(isnan(a), b, a)"},
    {"assert_true", "c", "assert_true(a, 'the condition is not true')"},
    {"assert_true", "cs", "if(a, NULL, raise_error(b))"},

    /* Numbers. */
    {"_add", "xx", "a + b"},
    {"_subtract", "xx", "a - b"},
    {"_multiply", "xx", "a * b"},
    {"_divide", "xx", "a / b"},
    {"mod", "xx", "a % b"},
    {"negative", "x", "-a"},
    {"positive", "x", "+a"},
    {"e", "", "exp(1)"},
    {"pi", "", "acos(-1)"},
    {"log", "r", "ln(a)"},
    {"log", "rr", "ln(b) / ln(a)"},
    {"degrees", "r", "a * (180 / pi())"},
    {"radians", "r", "a * (pi() / 180)"},
    {"cot", "r", "power(tan(a), -1)"},
    {"csc", "r", "power(sin(a), -1)"},
    {"sec", "r", "power(cos(a), -1)"},
    {"bin", "i", "conv(hex(a), 16, 2)"},
    {"randn", "", "sqrt(-2 * ln(1 - rand())) * cos(2 * pi() * _other_rand())"},
    {"randn", "i", "sqrt(-2 * ln(1 - rand(a))) * cos(2 * pi() * _other_rand(a))"},

    /* Text. */
    {"octet_length", "y", "length(a)"},
    {"bit_length", "y", "8 * length(a)"},
    {"left", "bi", "substr(a, 1, b)"},
    {"right", "bi", "if(b <= 0, substr(a, 1, 0), substr(a, -b))"},
    {"btrim", "s", "trim(a)"},
    {"btrim", "ss", "trim(b, a)"},
    {"instr", "ss", "locate(b, a)"},
    {"space", "i", "repeat(' ', a)"},
    {"initcap", "s", "_capitalize(lower(a))"},
    {"overlay", "bbi", "overlay(a, b, c, -1)"},
    {"overlay", "bbii", "concat(substr(a, 1, c - 1), b, substr(a, c + if(d < 0, length(b), d)))"},
    {"find_in_set", "ss", "int(array_position(split(b, ','), a))"},
    {"quote", "s", "concat('\\'', replace(a, '\\'', '\\\\\\''), '\\'')"},
    {"validate_utf8", "s",
     "if(NOT is_valid_utf8(a), raise_error('the string is not UTF-8; use make_valid_utf8'), a)"},
    {"to_binary", "s", "to_binary(a, 'hex')"},
    {"to_binary", "ss",
     "CASE WHEN a IS NULL OR b IS NULL THEN NULL WHEN lower(b) IN ('utf-8', 'utf8') THEN binary(a) "
     "WHEN lower(b) = 'base64' THEN _strict_unbase64(a) WHEN lower(b) = 'hex' AND unhex(a) IS NOT "
     "NULL THEN unhex(a) ELSE raise_error('the text is not in that format, or that is not hex, "
     "base64 or utf-8') END"},
    {"like", "ss", "a LIKE b"},
    {"ilike", "ss", "a ILIKE b"},
    {"regexp_count", "ss", "int(size(regexp_extract_all(a, b, 0)))"},
    {"regexp_substr", "ss", "nullif(regexp_extract(a, b, 0), '')"},
    {"url_decode", "s", "make_valid_utf8(_url_decode(a))"},

    /* Dates and times. */
    {"weekday", "d", "extract(dow_iso FROM a) - 1"},
    {"dayname", "d", "date_format(a, 'E')"},
    {"monthname", "d", "date_format(a, 'MMM')"},
    {"next_day", "ds", "date_add(a, 1 + pmod(_day_named(upper(b)) - weekday(a) - 1, 7))"},
    {"_day_named", "s",
     "if(NOT a RLIKE "
     "'^(MO|TU|WE|TH|FR|SA|SU|MON|TUE|WED|THU|FRI|SAT|SUN|(MON|TUES|WEDNES|THURS|FRI|SATUR|SUN)DAY)"
     "$', raise_error('that is no day of the week; write one such as Mon'), locate(left(a, 2), 'MO "
     "TU WE TH FR SA SU') DIV 3)"},
    {"unix_date", "d", "datediff(a, DATE '1970-01-01')"},
    {"date_from_unix_date", "i", "date_add(DATE '1970-01-01', a)"},
    {"timestamp_seconds", "x", "timestamp(a + 0)"},
    {"convert_timezone", "sw", "convert_timezone(current_timezone(), a, b)"},
    {"convert_timezone", "ssw",
     "_read_in_utc(from_utc_timestamp(to_utc_timestamp(_as_if_utc(c), a), b))"},
    {"make_timestamp", "d", "timestamp(a)"},
    {"make_timestamp", "iiiiix", "timestamp(make_timestamp_ntz(a, b, c, d, e, f))"},
    {"make_timestamp", "iiiiixs",
     "to_utc_timestamp(_as_if_utc(make_timestamp_ntz(a, b, c, d, e, f)), g)"},
    {"make_ym_interval", "", "make_ym_interval(0)"},
    {"make_ym_interval", "i", "INTERVAL 1 YEAR * a"},
    {"make_ym_interval", "ii", "INTERVAL 1 YEAR * a + INTERVAL 1 MONTH * b"},
    {"make_dt_interval", "", "make_dt_interval(0)"},
    {"make_dt_interval", "i", "INTERVAL 1 DAY * a"},
    {"make_dt_interval", "ii", DAYS_AND_HOURS},
    {"make_dt_interval", "iii", DAYS_AND_HOURS " + INTERVAL 1 MINUTE * c"},
    {"make_dt_interval", "iiix", DAYS_AND_HOURS " + INTERVAL 1 MINUTE * c + INTERVAL 1 SECOND * d"},

    /* Arrays. */
    {"exists", "al", "array_contains(transform(a, x -> b(x)), true)"},
    {"forall", "al", "NOT array_contains(transform(a, x -> b(x)), false)"},
    {"zip_with", "aal", "transform(_zip('p', a, 'q', b), x -> c(x.p, x.q))"},
    {"array_append", "ax", "concat(a, array(b))"},
    {"array_prepend", "ax", "concat(array(b), a)"},
    {"array_compact", "a", "filter(a, x -> x IS NOT NULL)"},
    {"array_remove", "ax", "if(b IS NULL, NULL, filter(a, x -> x IS DISTINCT FROM b))"},
    {"array_repeat", "xi", "_repeat_array(array(a), b)"},
    {"array_union", "aa", "array_distinct(concat(a, b))"},
    {"array_min", "a", "get(array_sort(a), 0)"},
    {"array_max", "a", "get(sort_array(a, false), 0)"},
    {"arrays_overlap", "aa",
     "if(size(a) > 0 AND size(b) > 0, size(array_compact(array_intersect(a, b))) > 0 OR "
     "if(exists(concat(a, b), x -> x IS NULL), NULL, false), size(concat(a, b)) < 0)"},
    {"array_insert", "aix",
     "CASE WHEN b = 0 AND a IS NOT NULL THEN raise_error('positions count from 1, or from -1 at "
     "the end') WHEN b < -size(a) THEN concat(array(c), array_repeat(NULL, -b - size(a) - 1), a) "
     "ELSE _insert_at(a, if(b < 0, size(a) + 2 + b, b), c) END"},
    {"_insert_at", "aix",
     "concat(slice(a, 1, b - 1), array_repeat(NULL, b - 1 - size(a)), array(c), slice(a, b, "
     "size(a)))"},
    {"shuffle", "a", "transform(sort_array(transform(a, x -> (rand(), x))), y -> y.x)"},

    /* Maps. */
    {"map_keys", "m", "transform(map_entries(a), x -> x.key)"},
    {"map_values", "m", "transform(map_entries(a), x -> x.value)"},
    {"map_contains_key", "mx", "array_contains(map_keys(a), b)"},
    {"map_from_arrays", "aa",
     "map_from_entries(if(size(a) <> size(b), raise_error('the keys and the values differ in "
     "number'), _zip('key', a, 'value', b)))"},
    {"map_filter", "ml", "map_from_entries(filter(map_entries(a), x -> b(x.key, x.value)))"},
    {"transform_keys", "ml",
     "map_from_entries(transform(map_entries(a), x -> (b(x.key, x.value), x.value)))"},
    {"transform_values", "ml",
     "map_from_entries(transform(map_entries(a), x -> (x.key, b(x.key, x.value))))"},
    {"map_zip_with", "mml",
     "map_from_entries(transform(array_union(map_keys(a), map_keys(b)), x -> (x, c(x, a[x], "
     "b[x]))))"},
    {"str_to_map", "s", "str_to_map(a, ',')"},
    {"str_to_map", "ss", "str_to_map(a, b, ':')"},
    {"str_to_map", "sss",
     "if(c IS NULL, NULL, map_from_entries(transform(transform(split(a, b), x -> split(x, c, 2)), "
     "y -> (y[0], get(y, 1)))))"},

    /* Aggregates. */
    {"regr_count", "**", "count(" X_OF_PAIR ")"},
    {"regr_avgx", "**", "avg(" X_OF_PAIR ")"},
    {"regr_avgy", "**", "avg(" Y_OF_PAIR ")"},
    {"regr_sxx", "**", "var_pop(" X_OF_PAIR ") * regr_count(a, b)"},
    {"regr_syy", "**", "var_pop(" Y_OF_PAIR ") * regr_count(a, b)"},
    {"regr_sxy", "**", "covar_pop(a, b) * regr_count(a, b)"},
    {"regr_r2", "**",
     "if(var_pop(" X_OF_PAIR ") = 0, NULL, if(var_pop(" Y_OF_PAIR
     ") = 0, 1, power(corr(a, b), 2)))"},
    {0},
};

const sw_defined_function *sw_defined_function_named(const char *name)
{
    const sw_defined_function *function = sw_defined_functions;
    while (function->name && strcasecmp(function->name, name) != 0)
        function++;
    return function->name ? function : NULL;
}
