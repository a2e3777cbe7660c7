#include "query/rank.h"

#include "format/bytes.h"

uint64_t uh_percentile_rank(uint64_t count, unsigned per_mille)
{
    uint64_t covered = (count * per_mille + 999) / 1000;
    return covered > 0 ? covered - 1 : 0;
}

int64_t uh_percentile(int64_t *values, size_t count, unsigned per_mille)
{
    return uh_value_at_rank(values, count, uh_percentile_rank(count, per_mille));
}

static int ascending(gconstpointer left, gconstpointer right, gpointer offset)
{
    return uh_order(*(const int64_t *)((const char *)left + GPOINTER_TO_SIZE(offset)),
                    *(const int64_t *)((const char *)right + GPOINTER_TO_SIZE(offset)));
}

static int descending(gconstpointer left, gconstpointer right, gpointer offset)
{
    return -ascending(left, right, offset);
}

void uh_sort_ascending(GArray *items, size_t offset)
{
    g_array_sort_with_data(items, ascending, GSIZE_TO_POINTER(offset));
}

void uh_sort_descending(GArray *items, size_t offset)
{
    g_array_sort_with_data(items, descending, GSIZE_TO_POINTER(offset));
}

uh_shortlist uh_shortlist_new(size_t item_size, size_t wanted, GCompareFunc compare)
{
    return (uh_shortlist){g_array_new(FALSE, FALSE, (guint)item_size), wanted, compare, false};
}

static void prune(uh_shortlist *list)
{
    g_array_sort(list->items, list->compare);
    list->is_full = list->items->len >= list->wanted;
    if (list->is_full)
        g_array_set_size(list->items, (guint)list->wanted);
}

void uh_shortlist_offer(uh_shortlist *list, const void *item)
{
    GArray *items = list->items;
    if (list->wanted == 0)
        return;
    if (list->is_full) {
        const void *last = items->data + (list->wanted - 1) * g_array_get_element_size(items);
        if (list->compare(item, last) >= 0)
            return;
    }
    g_array_append_vals(items, item, 1);
    if (items->len / 2 >= list->wanted)
        prune(list);
}

GArray *uh_shortlist_finish(uh_shortlist *list)
{
    prune(list);
    return g_steal_pointer(&list->items);
}
