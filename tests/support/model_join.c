#include "support/model_join.h"

joined_row null_row(void)
{
    joined_row row;
    for (size_t t = 0; t < JOIN_TABLES; t++)
        for (size_t c = 0; c < JOIN_COLUMNS; c++)
            row.of[t][c] = JOIN_NULL;
    return row;
}

void add_joined_row(joined_rows *rows, joined_row row)
{
    if (!(rows->count & (rows->count - 1)))
        rows->items = must(realloc(rows->items, (2 * rows->count + 1) * sizeof row));
    rows->items[rows->count++] = row;
}

static joined_row pair_of(joined_row left, const joined_row *right, size_t table)
{
    memcpy(left.of[table], right->of[table], sizeof left.of[table]);
    return left;
}

static bool is_true(const join_condition *c, const joined_row *row)
{
    int a = row->of[c->left_table][c->left_column], b = row->of[c->right_table][c->right_column];
    if (a == JOIN_NULL || b == JOIN_NULL)
        return a == b && strcmp(c->op, "<=>") == 0;
    if (strcmp(c->op, "band") == 0)
        return abs(a - b) <= c->shift;
    b += c->shift;
    if (strcmp(c->op, "<=>") == 0)
        return a == b;
    return strchr(c->op, a < b ? '<' : a > b ? '>' : '=');
}

bool join_matches(const join_step *step, const joined_row *left, const joined_row *right)
{
    joined_row pair = pair_of(*left, right, step->table);
    size_t count = 0;
    for (size_t i = 0; i < step->count; i++)
        count += is_true(&step->conditions[i], &pair);
    return step->is_or ? count > 0 : count == step->count;
}

/* Of several that are as near, the last. */
static size_t nearest(const joined_row *row, const joined_rows *right, const join_step *step)
{
    const join_condition *order = &step->conditions[step->count - 1];
    size_t best = SIZE_MAX;
    int best_value = 0;
    for (size_t r = 0; r < right->count; r++) {
        int value =
            right->items[r].of[step->table][order->right_column] * (*order->op == '>' ? 1 : -1);
        if (join_matches(step, row, &right->items[r]) &&
            (best == SIZE_MAX || value >= best_value)) {
            best = r;
            best_value = value;
        }
    }
    return best;
}

void model_join(joined_rows *left, const joined_rows *right, const join_step *step)
{
    const char *kind = step->kind;
    bool is_semi = strstr(kind, "SEMI"), is_anti = strstr(kind, "ANTI"),
         is_full = strstr(kind, "FULL");
    bool *is_matched = must(calloc(right->count + 1, sizeof(bool)));
    joined_rows out = {0};
    for (const joined_row *row = left->items; row != left->items + left->count; row++) {
        size_t only = strstr(kind, "ASOF") ? nearest(row, right, step) : SIZE_MAX;
        bool has_match = false;
        for (size_t r = 0; r < right->count; r++) {
            if (!join_matches(step, row, &right->items[r]) || (only != SIZE_MAX && r != only))
                continue;
            has_match = is_matched[r] = true;
            if (!is_semi && !is_anti)
                add_joined_row(&out, pair_of(*row, &right->items[r], step->table));
        }
        if (is_semi ? has_match : !has_match && (is_anti || is_full || strstr(kind, "LEFT")))
            add_joined_row(&out, *row);
    }
    for (size_t r = 0; (is_full || strstr(kind, "RIGHT")) && r < right->count; r++)
        if (!is_matched[r])
            add_joined_row(&out, right->items[r]);
    free(is_matched);
    free(left->items);
    *left = out;
}

static size_t count_alike(const joined_row *row, const joined_row *rows, size_t count)
{
    size_t alike = 0;
    for (size_t i = 0; i < count; i++)
        alike += rows[i].of[0][JOIN_K] == row->of[0][JOIN_K] &&
                 rows[i].of[0][JOIN_S] == row->of[0][JOIN_S];
    return alike;
}

void model_set_operation(joined_rows *left, const joined_rows *right, const char *name, bool is_all)
{
    for (size_t r = 0; *name == 'U' && r < right->count; r++)
        add_joined_row(left, right->items[r]);
    joined_rows out = {0};
    for (size_t l = 0; l < left->count; l++) {
        const joined_row *row = &left->items[l];
        size_t earlier = count_alike(row, left->items, l),
               others = count_alike(row, right->items, right->count);
        if ((is_all || !earlier) && (*name == 'U' || (*name == 'I') == (earlier < others)))
            add_joined_row(&out, *row);
    }
    free(left->items);
    *left = out;
}
