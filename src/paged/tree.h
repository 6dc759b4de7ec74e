/* paged/tree.h: where the nodes of a binary tree over a growing sequence lie in an array. A leaf
 * covers SW_LEAF values, and a node of height h covers 2^h leaves. Each node follows its children,
 * so the array only grows at its end, and neighbours lie close together. */
#ifndef SW_PAGED_TREE_H
#define SW_PAGED_TREE_H

#include "spill/base.h"

enum { SW_LEAF = 16 };

/* How many nodes lie wholly within the first so many leaves. */
static inline int64_t sw_nodes_within(int64_t leaves)
{
    return 2 * leaves - __builtin_popcountll((uint64_t)leaves);
}

/* The height of the tallest node that ends with that many leaves. */
static inline unsigned sw_height_at(int64_t leaves)
{
    return (unsigned)__builtin_ctzll((uint64_t)leaves);
}

/* The node that begins at a leaf. */
static inline int64_t sw_node_at(int64_t leaf, unsigned height)
{
    int64_t end = leaf + (INT64_C(1) << height);
    return sw_nodes_within(end) - 1 - (sw_height_at(end) - height);
}

/* The height of the tallest node that begins at `leaf` and does not pass `end`. */
static inline unsigned sw_tallest_from(int64_t leaf, int64_t end)
{
    unsigned fitting = spill_bit_width((uint64_t)(end - leaf) >> 1);
    return leaf && sw_height_at(leaf) < fitting ? sw_height_at(leaf) : fitting;
}

#endif
