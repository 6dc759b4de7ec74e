#include "spill/lexicon.h"

#include "spill/buffer.h"
#include "spill/hash.h"

/* A longer string would crowd out many that repeat more often. */
enum { LONGEST_ENTRY = 1024, BYTES_PER_SLOT = 16, FIRST_SLOTS = 64 };

spill_status spill_lexicon_open(spill_budget *budget, size_t bytes, spill_error *err)
{
    if (bytes < 2 * (size_t)LONGEST_ENTRY)
        return SPILL_OK;
    char *memory = spill_alloc(budget, bytes, err);
    if (!memory)
        return SPILL_NO_MEMORY;
    size_t slots = ((size_t)1 << spill_bit_width(bytes / BYTES_PER_SLOT)) / 2;
    *spill_budget_lexicon(budget) = (spill_lexicon){
        memory + slots * sizeof(uint32_t),   bytes - slots * sizeof(uint32_t) - SPILL_PADDING,
        PTHREAD_MUTEX_INITIALIZER,           .used = SPILL_LEXICON_STEP,
        .slots = (uint32_t *)(void *)memory, .most_slots = slots};
    return SPILL_OK;
}

void spill_lexicon_close(spill_budget *budget)
{
    spill_lexicon *lexicon = spill_budget_lexicon(budget);
    spill_free(lexicon->slots);
    *lexicon = (spill_lexicon){0};
}

static size_t entry_bytes(const spill_string *string)
{
    return spill_round_up(sizeof string->length + string->length, SPILL_LEXICON_STEP);
}

/* The table is no larger than it must be, so that it stays in cache. */
static void resize_table(spill_lexicon *lexicon, size_t slots)
{
    memset(lexicon->slots, 0, (lexicon->slot_count = slots) * sizeof *lexicon->slots);
    for (size_t code = 1; code * SPILL_LEXICON_STEP < lexicon->used;) {
        spill_string entry = spill_lexicon_string(lexicon, code);
        size_t slot = spill_hash_string(&entry) & (slots - 1);
        while (lexicon->slots[slot])
            slot = (slot + 1) & (slots - 1);
        lexicon->slots[slot] = (uint32_t)code;
        code += entry_bytes(&entry) / SPILL_LEXICON_STEP;
    }
}

static bool intern(spill_lexicon *lexicon, spill_string *string)
{
    size_t mask = lexicon->slot_count - 1, slot = spill_hash_string(string) & mask;
    for (; lexicon->slots[slot]; slot = (slot + 1) & mask) {
        spill_string entry = spill_lexicon_string(lexicon, lexicon->slots[slot]);
        if (spill_string_equal(&entry, string)) {
            *string = entry;
            return true;
        }
    }
    size_t size = entry_bytes(string);
    if (size > spill_min(LONGEST_ENTRY, lexicon->size - lexicon->used) ||
        lexicon->count > mask / 4 * 3)
        return false;
    char *text = mempcpy(lexicon->entries + lexicon->used, &string->length, sizeof string->length);
    string->pointer = memcpy(text, string->pointer, string->length);
    lexicon->slots[slot] = (uint32_t)(lexicon->used / SPILL_LEXICON_STEP);
    lexicon->used += size;
    if (++lexicon->count > mask / 4 && lexicon->slot_count < lexicon->most_slots)
        resize_table(lexicon, 2 * lexicon->slot_count);
    return true;
}

bool spill_lexicon_intern(spill_lexicon *lexicon, spill_string *strings, size_t count)
{
    if (!lexicon->size)
        return false;
    pthread_mutex_lock(&lexicon->lock);
    if (!lexicon->slot_count) /* A job that never comes here touches none of the pages. */
        resize_table(lexicon, FIRST_SLOTS);
    bool has_all = true;
    for (size_t i = 0; i < count && has_all; i++)
        has_all = !spill_string_is_long(&strings[i]) || intern(lexicon, &strings[i]);
    pthread_mutex_unlock(&lexicon->lock);
    return has_all;
}
