#include "sql/function_names.h"

#include <string.h>
#include <strings.h>

#include "function/call.h"

#define ALIAS(name, target)   \
    {                         \
#name, #target, false \
    }
#define TRY(target)                   \
    {                                 \
        "try_" #target, #target, true \
    }

static const sw_function_alias aliases[] = {
    ALIAS(nvl, coalesce),
    ALIAS(ifnull, coalesce),
    ALIAS(pow, power),
    ALIAS(ceiling, ceil),
    ALIAS(signum, sign),
    ALIAS(getbit, bit_get),
    ALIAS(substring, substr),
    ALIAS(len, length),
    ALIAS(char_length, length),
    ALIAS(character_length, length),
    ALIAS(lcase, lower),
    ALIAS(ucase, upper),
    ALIAS(char, chr),
    ALIAS(position, locate),
    ALIAS(printf, format_string),
    ALIAS(to_varchar, to_char),
    ALIAS(sha, sha1),
    ALIAS(regexp, regexp_like),
    ALIAS(rlike, regexp_like),
    ALIAS(dayofmonth, day),
    ALIAS(date_part, extract),
    ALIAS(datepart, extract),
    ALIAS(dateadd, date_add),
    ALIAS(date_diff, datediff),
    ALIAS(timediff, timestampdiff),
    ALIAS(now, current_timestamp),
    ALIAS(curdate, current_date),
    ALIAS(to_timestamp_ltz, to_timestamp),
    ALIAS(to_unix_timestamp, unix_timestamp),
    ALIAS(make_timestamp_ltz, make_timestamp),
    ALIAS(cardinality, size),
    ALIAS(array_size, size),
    ALIAS(reduce, aggregate),
    ALIAS(random, rand),
    {"try_add", "_add", true},
    {"try_subtract", "_subtract", true},
    {"try_multiply", "_multiply", true},
    {"try_divide", "_divide", true},
    TRY(mod),
    TRY(element_at),
    TRY(to_number),
    TRY(to_binary),
    TRY(validate_utf8),
    TRY(parse_url),
    TRY(url_decode),
    TRY(make_timestamp),
    {"try_make_timestamp_ltz", "make_timestamp", true},
    TRY(make_timestamp_ntz),
};

static const sw_generator generators[] = {
    {"explode", .kind = SW_EXPLODE},
    {"explode_outer", SW_EXPLODE, .is_outer = true},
    {"posexplode", SW_EXPLODE, .has_positions = true},
    {"posexplode_outer", SW_EXPLODE, .has_positions = true, .is_outer = true},
    {"inline", .kind = SW_INLINE},
    {"inline_outer", SW_INLINE, .is_outer = true},
    {"stack", .kind = SW_STACK},
    {"json_tuple", .kind = SW_JSON_TUPLE},
};

/* Those that the binder knows by name. */
static const char *const others[] = {
    "listagg", "string_agg", "struct",      "arrays_zip",      "rand",
    "uuid",    "grouping",   "grouping_id", "input_file_name", "monotonically_increasing_id"};

/* Each has a space on both sides. One that ends in _ stands for all that begin so. */
static const char missing[] =
    " aes_ approx_top_k approx_top_k_ bitmap_ collate collation collations count_min_sketch "
    "current_catalog current_database current_schema current_time current_user from_avro "
    "from_csv from_protobuf from_xml histogram_numeric hll_ input_file_block_ is_variant_null "
    "java_method kll_ make_interval make_time parse_json randstr reflect schema_of_ sentences "
    "session_user session_window spark_partition_id sql_keywords st_ theta_ time time_diff "
    "time_trunc to_avro to_csv to_protobuf to_time to_variant_object to_xml try_aes_decrypt "
    "try_make_interval try_parse_json try_reflect try_to_time try_variant_get typeof uniform "
    "user variant_ version window window_time xpath xpath_ ";

const sw_function_alias *sw_function_alias_named(const char *name)
{
    for (size_t i = 0; i < SPILL_COUNT(aliases); i++)
        if (strcasecmp(aliases[i].name, name) == 0)
            return &aliases[i];
    return NULL;
}

const sw_generator *sw_generator_named(const char *name)
{
    for (size_t i = 0; i < SPILL_COUNT(generators); i++)
        if (strcasecmp(generators[i].name, name) == 0)
            return &generators[i];
    return NULL;
}

bool sw_makes_list(const char *name)
{
    const sw_window_function *function = sw_window_function_named(name);
    return function ? function->method == SW_LISTED
                    : strcasecmp(name, "listagg") == 0 || strcasecmp(name, "string_agg") == 0;
}

/* Counts `*index` down, unless the name is not for queries. */
static bool is_wanted(const char *name, size_t *index)
{
    return *name >= 'a' && *name <= 'z' && !(*index)--;
}

const char *sw_function_name_at(size_t index)
{
    for (size_t i = 0; i < SPILL_COUNT(aliases); i++)
        if (is_wanted(aliases[i].name, &index))
            return aliases[i].name;
    for (size_t i = 0; i < SPILL_COUNT(generators); i++)
        if (is_wanted(generators[i].name, &index))
            return generators[i].name;
    for (size_t i = 0; i < SPILL_COUNT(others); i++)
        if (is_wanted(others[i], &index))
            return others[i];
    for (size_t i = 0; sw_defined_functions[i].name; i++)
        if (is_wanted(sw_defined_functions[i].name, &index))
            return sw_defined_functions[i].name;
    for (size_t i = 0; sw_window_function_at(i); i++)
        if (is_wanted(sw_window_function_at(i)->name, &index))
            return sw_window_function_at(i)->name;
    const sw_scalar_function *function;
    for (size_t i = 0; (function = sw_scalar_function_at(i)); i++)
        if (is_wanted(function->name, &index))
            return function->name;
    return NULL;
}

bool sw_is_function_name(const char *name)
{
    for (size_t i = 0; i < SPILL_COUNT(others); i++)
        if (strcasecmp(others[i], name) == 0)
            return true;
    return sw_scalar_function_named(name) || sw_window_function_named(name) ||
           sw_function_alias_named(name) || sw_generator_named(name) ||
           sw_defined_function_named(name);
}

bool sw_is_missing_function(const char *name)
{
    for (const char *at = missing + 1; *at; at += strcspn(at, " ") + 1) {
        size_t length = strcspn(at, " ");
        if (strncasecmp(at, name, length) == 0 && (!name[length] || at[length - 1] == '_'))
            return true;
    }
    return false;
}
