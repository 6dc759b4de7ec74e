/* sql/function_names.h: the functions that the binder makes out of others, and the names of all.
 * Names match in any letter case. */
#ifndef SW_SQL_FUNCTION_NAMES_H
#define SW_SQL_FUNCTION_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Another name of a scalar or a defined function, or its try_ form. */
typedef struct {
    const char *name, *target;
    bool tries;
} sw_function_alias;

/* A function that is defined in SQL. Its arguments are a, b, c and so on, and one that is a lambda
 * is called as `b(x)`. */
typedef struct {
    const char *name;
    const char *signature; /* A letter for each argument, as in expr/function.h. An aggregate's are
                            * and are not converted. */
    const char *body;
} sw_defined_function;

typedef struct sw_generator {
    const char *name;
    enum { SW_EXPLODE, SW_INLINE, SW_STACK, SW_JSON_TUPLE } kind;
    bool has_positions, is_outer;
} sw_generator;

/* These give NULL if there is none. */
const sw_function_alias *sw_function_alias_named(const char *name);
const sw_generator *sw_generator_named(const char *name);

/* The definitions of one name lie together, from the fewest arguments to the most. A name of NULL
 * ends them all. */
extern const sw_defined_function sw_defined_functions[];
const sw_defined_function *sw_defined_function_named(const char *name);

/* listagg, and the aggregates that give an array. They take an order. */
bool sw_makes_list(const char *name);

/* Every function that a query can call, by counting from 0; some come twice. NULL after the last.
 */
const char *sw_function_name_at(size_t index);

bool sw_is_function_name(const char *name);

/* Whether Spark has such a function, which Spillway lacks. */
bool sw_is_missing_function(const char *name);

#endif
