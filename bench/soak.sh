#!/usr/bin/env bash
# Random queries with random caps, threads and faults, against the tests' naive evaluator. A run must
# give the right rows, or fail with a message, no leak and no output. A failure names its seed.
#
#     scripts/bench soak [SECONDS [FIRST_SEED]]    default: 600 seconds, from seed 1000000
set -euo pipefail

program=$(dirname "$0")/../build/tests/window_random_queries
first=${2:-1000000}
step=500
for ((seed = first; seed == first || SECONDS < ${1:-600}; seed += step)); do
    if ! log=$(SPILLWAY_SEEDS=$seed:$step "$program" 2>&1); then
        echo "$log" >&2
        exit 1
    fi
done
echo "seeds $first to $((seed - 1)): all right, each with a fault and without"
