/* max_drawdown(x): the largest fall from a value to a later one. */
#include <math.h>
#include <spillway.h>

typedef struct {
    double highest, lowest, fall;
} drawdown;

static void init(void *state)
{
    *(drawdown *)state = (drawdown){-INFINITY, INFINITY, 0};
}

static void combine(void *state, const void *later)
{
    drawdown *a = state;
    const drawdown *b = later;
    a->fall = fmax(fmax(a->fall, b->fall), a->highest - b->lowest);
    a->highest = fmax(a->highest, b->highest);
    a->lowest = fmin(a->lowest, b->lowest);
}

static void add(void *state, const spillway_value *arguments)
{
    combine(state, &(drawdown){arguments[0].real, arguments[0].real, 0});
}

static bool finish(const void *state, spillway_value *result)
{
    const drawdown *total = state;
    result->real = total->fall;
    result->is_null = total->highest < total->lowest;
    return true;
}

const spillway_extension *spillway_describe_extension(void)
{
    static const spillway_aggregate aggregate = {.name = "max_drawdown",
                                                 .arguments = "DOUBLE",
                                                 .result = "DOUBLE",
                                                 .state_size = sizeof(drawdown),
                                                 .init = init,
                                                 .add = add,
                                                 .combine = combine,
                                                 .finish = finish};
    static const spillway_extension extension = {
        .version = SPILLWAY_EXTENSION_VERSION, .aggregates = &aggregate, .aggregate_count = 1};
    return &extension;
}
