/* column/nested_text.h: nested values as text. */
#ifndef SW_COLUMN_NESTED_TEXT_H
#define SW_COLUMN_NESTED_TEXT_H

#include "column/packed.h"

typedef enum {
    SW_AS_CAST,       /* [1, null], {1, a} and {1 -> a} */
    SW_AS_KEY,        /* As a key in JSON: the same, but [1,null] and [1,a] */
    SW_AS_JSON,       /* With each leaf as JSON Lines has it. */
    SW_AS_SPARK_JSON, /* As from to_json. */
    SW_AS_HIVE,       /* With a control character between the items of each level. */
} sw_text_style;

typedef struct {
    sw_text_style style;
    const sw_zone *zone;                     /* Of instants. */
    sw_text null_text;                       /* In Hive text. */
    sw_text date_pattern, timestamp_pattern; /* For to_json. Either may be empty. */
    bool omits_nulls;                        /* Those among a struct's fields. */
} sw_text_rules;

/* Appends a value that is not NULL. SPILL_BAD_DATA, with no message, for a string that is not UTF-8
 * in JSON, and for a value that Hive text would give back as another. */
SPILL_NODISCARD spill_status sw_put_nested_text(sw_packer *out, sw_type type, sw_text items,
                                                const sw_text_rules *rules);

/* Hive's separator for the items at a level of nesting, from 0; 0 if it has none so deep. */
static inline char sw_hive_separator(size_t level)
{
    static const char separators[] =
        "\2\3\4\5\6\7\10\13\16\17\20\21\22\23\24\25\26\27\30\31\32\34\35\36\37";
    return separators[spill_min(level, sizeof separators - 1)];
}

/* Packs the items of a field of Hive text. SPILL_BAD_DATA, with no message, if it does not fit the
 * type. */
SPILL_NODISCARD spill_status sw_read_hive_text(sw_packer *out, sw_type type, sw_text text,
                                               char escape, const sw_zone *zone);

#endif
