#include "sql/suggest.h"

#include "spill/base.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST = 64 };

static bool is_same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest letters to add, drop, change or swap with a neighbour. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i && j)
                least = spill_min(spill_min(edits[i - 1][j], edits[i][j - 1]) + 1,
                                  edits[i - 1][j - 1] + !is_same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) && is_same(a[i - 2], b[j - 1]))
                least = spill_min(least, edits[i - 2][j - 2] + 1U);
            edits[i][j] = (uint8_t)least;
        }
    }
    return edits[a_length][b_length];
}

void sw_consider(sw_suggestion *suggestion, const char *name)
{
    size_t wanted = strnlen(suggestion->wanted, LONGEST), length = strnlen(name, LONGEST);
    size_t distance = count_edits(suggestion->wanted, wanted, name, length),
           longer = spill_max(wanted, length);
    if (distance <= (longer + 1) / 2 && distance < longer &&
        (!suggestion->best || distance < suggestion->distance))
        *suggestion = (sw_suggestion){suggestion->wanted, name, distance};
}
