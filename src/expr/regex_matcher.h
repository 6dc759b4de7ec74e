/* expr/regex_matcher.h: finds the matches of a call's pattern, its second argument, through PCRE2
 * with the memory charged to the budget. Patterns are Java's; see expr/java_regex.h. */
#ifndef SW_EXPR_REGEX_MATCHER_H
#define SW_EXPR_REGEX_MATCHER_H

#include "expr/function.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Where PCRE2 gets memory. */
typedef struct {
    spill_budget *budget;
    spill_error *err;
    bool failed;
} sw_regex_memory;

/* What one call of a kernel keeps from row to row. */
typedef struct {
    sw_call *call;
    sw_regex_memory from;
    pcre2_general_context *general;
    pcre2_match_context *context;
    const spill_string *pattern; /* The one that is ready. */
    const pcre2_code *code;
    pcre2_code *own_code;
    pcre2_match_data *match;
    size_t last_end; /* Of the latest match in this row. */
    spill_bytes repaired;
} sw_matcher;

/* A constant pattern, for the `data` of its expression. The builder's arena owns it. */
SPILL_NODISCARD spill_status sw_compile_regex(sw_builder *b, const spill_string *pattern,
                                              pcre2_code **out);

/* The matcher must stay where it is. Close it even after a failure. */
SPILL_NODISCARD spill_status sw_matcher_open(sw_matcher *m, sw_call *call);
void sw_matcher_close(sw_matcher *m);

/* Readies the row's pattern. Text that is not UTF-8 is replaced by a copy that is, which lasts
 * until the next row. */
SPILL_NODISCARD spill_status sw_matcher_begin_row(sw_matcher *m, size_t row, sw_text *text,
                                                  bool *is_copy);

SPILL_NODISCARD spill_status sw_matcher_search(sw_matcher *m, sw_text text, const char *from,
                                               bool *found);

/* Finds the next match from `*from` on, and moves that to where the one after may begin; to NULL if
 * none can. */
SPILL_NODISCARD spill_status sw_matcher_next(sw_matcher *m, sw_text text, const char **from,
                                             sw_text *match, bool *found);

/* Of the last match; empty if it took no part in that. */
SPILL_NODISCARD spill_status sw_matcher_group(const sw_matcher *m, sw_text text, int64_t number,
                                              sw_text *out);

/* After a dollar sign: ${name}, or as many digits as make a group's number. -1 for neither. */
int64_t sw_matcher_take_group_number(const sw_matcher *m, sw_text *text);

#endif
