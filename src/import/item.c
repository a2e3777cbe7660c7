/* Items are first dealt into buckets, by track and roughly by time, which costs no comparisons and
 * keeps whatever order they have. A merge sort then has little left to do, but bounds the cost when
 * the times are bunched. */
#include "import/item.h"

#include <glib.h>

enum {
    INSERTION_LIMIT = 24,
    NEARLY_SORTED = 256, /* items for each that starts before the one that it follows */
};

/* One track's items, and how its times map to a range of buckets. */
typedef struct pile {
    int64_t first_ns;
    int64_t last_ns;
    int64_t previous_ns;
    uint32_t count;
    uint32_t steps_back;
    uint32_t first_bucket;
    unsigned shift;
} pile;

static void insertion_sort(uh_item *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (!uh_item_earlier(&items[i], &items[i - 1]))
            continue;
        uh_item item = items[i];
        size_t place = i;
        do {
            items[place] = items[place - 1];
        } while (--place > 0 && uh_item_earlier(&item, &items[place - 1]));
        items[place] = item;
    }
}

static size_t count_earlier(const uh_item *sorted, size_t count, const uh_item *item)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (uh_item_earlier(&sorted[middle], item))
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Merges the sorted stretches on either side of `middle`, and touches only where they overlap. */
static void merge(uh_item *items, size_t middle, size_t count, uh_item *spare)
{
    size_t settled = count_earlier(items, middle, &items[middle]);
    memcpy(spare, items + settled, (middle - settled) * sizeof *items);

    uh_item *out = items + settled;
    const uh_item *left = spare;
    const uh_item *left_end = spare + (middle - settled);
    const uh_item *right = items + middle;
    while (left < left_end && right < items + count)
        *out++ = uh_item_earlier(right, left) ? *right++ : *left++;
    memcpy(out, left, (size_t)(left_end - left) * sizeof *items);
}

static void merge_sort(uh_item *items, size_t count, uh_item *spare)
{
    if (count <= INSERTION_LIMIT) {
        insertion_sort(items, count);
        return;
    }
    size_t middle = count / 2;
    merge_sort(items, middle, spare);
    merge_sort(items + middle, count - middle, spare);
    if (uh_item_earlier(&items[middle], &items[middle - 1]))
        merge(items, middle, count, spare);
}

static uint64_t bucket_of(const pile *p, int64_t ns)
{
    return p->first_bucket + ((uint64_t)(ns - p->first_ns) >> p->shift);
}

/* Gives each pile about as many buckets as it has items, or one if it is nearly in order, and
 * returns their total. */
static uint32_t allot_buckets(pile *piles, size_t pile_count)
{
    uint32_t total = 0;
    for (pile *p = piles; p < piles + pile_count; p++) {
        if (p->count == 0)
            continue;
        uint64_t width = (uint64_t)(p->last_ns - p->first_ns) / p->count;
        p->shift = width ? 64 - (unsigned)__builtin_clzll(width) : 0;
        if (p->steps_back <= p->count / NEARLY_SORTED)
            p->shift = 63;
        p->first_bucket = total;
        total = (uint32_t)bucket_of(p, p->last_ns) + 1;
    }
    return total;
}

void uh_sort_items(uh_item *items, uh_item *sorted, size_t count)
{
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = MAX(highest, items[i].track);
    g_autofree pile *piles = g_new0(pile, highest + 1);
    for (const uh_item *item = items; item < items + count; item++) {
        pile *p = &piles[item->track];
        p->first_ns = p->count ? MIN(p->first_ns, item->start_ns) : item->start_ns;
        p->last_ns = p->count ? MAX(p->last_ns, item->start_ns) : item->start_ns;
        p->steps_back += p->count && item->start_ns < p->previous_ns;
        p->previous_ns = item->start_ns;
        p->count++;
    }

    uint32_t bucket_count = allot_buckets(piles, highest + 1);
    g_autofree uint32_t *places = g_new0(uint32_t, bucket_count + 1);
    for (const uh_item *item = items; item < items + count; item++)
        places[bucket_of(&piles[item->track], item->start_ns) + 1]++;
    for (uint32_t bucket = 1; bucket < bucket_count; bucket++)
        places[bucket] += places[bucket - 1];
    for (const uh_item *item = items; item < items + count; item++)
        sorted[places[bucket_of(&piles[item->track], item->start_ns)]++] = *item;

    for (const pile *p = piles; p <= piles + highest; sorted += p++->count)
        merge_sort(sorted, p->count, items);
}
