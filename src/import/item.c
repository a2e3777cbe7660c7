#include "import/item.h"

#include <glib.h>

enum {
    INSERTION_LIMIT = 24
};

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

void uh_sort_items(uh_item *items, uh_item *sorted, size_t count)
{
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;
    for (size_t i = 0; i < count; i++) {
        lowest = MIN(lowest, items[i].track);
        highest = MAX(highest, items[i].track);
    }

    /* Dealing the items out by track keeps whatever order each track already has. */
    size_t tracks = count ? highest - lowest + 1 : 0;
    g_autofree size_t *places = g_new0(size_t, tracks + 1);
    for (size_t i = 0; i < count; i++)
        places[items[i].track - lowest + 1]++;
    for (size_t track = 1; track < tracks; track++)
        places[track] += places[track - 1];
    for (size_t i = 0; i < count; i++)
        sorted[places[items[i].track - lowest]++] = items[i];

    size_t first = 0;
    for (size_t track = 0; track < tracks; first = places[track++])
        merge_sort(sorted + first, places[track] - first, items);
}
