/* paged/value_table.h: a hash table of the distinct values among some paged values, itself in
 * pages. */
#ifndef SW_PAGED_VALUE_TABLE_H
#define SW_PAGED_VALUE_TABLE_H

#include "paged/values.h"

typedef struct {
    uint64_t hash;  /* 0 in a free slot. */
    int64_t number; /* Of one of its occurrences, which is how its value is known. */
    int64_t count;
    int64_t unused; /* So that no entry crosses a page. */
} sw_value_entry;

/* Close it even after a failure. */
typedef struct {
    sw_paged_values *values;
    sw_paged slots; /* The table is the last `capacity` of them. */
    size_t capacity, filled;
    sw_packer buffer;
} sw_value_table;

bool sw_value_table_open(sw_value_table *table, sw_paged_values *values);
void sw_value_table_close(sw_value_table *table);

/* The item's entry. Those whose number is below `floor`, which never falls, count as absent. A new
 * one has the number -1, which the caller must replace. It stays where it is until the table is
 * next used. */
sw_value_entry *sw_find_value(sw_value_table *table, sw_text item, int64_t floor);

#endif
