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

const void *uh_shortlist_last(const uh_shortlist *list)
{
    if (!list->is_full)
        return nullptr;
    return list->items->data + (list->wanted - 1) * g_array_get_element_size(list->items);
}

void uh_shortlist_cut(uh_shortlist *list, size_t most)
{
    g_array_sort(list->items, list->compare);
    list->wanted = MIN(list->wanted, most);
    list->is_full = list->wanted > 0 && list->items->len >= list->wanted;
    g_array_set_size(list->items, (guint)MIN(list->wanted, list->items->len));
}

bool uh_shortlist_offer(uh_shortlist *list, const void *item)
{
    const void *last = uh_shortlist_last(list);
    if (list->wanted == 0 || (last && list->compare(item, last) >= 0))
        return false;
    g_array_append_vals(list->items, item, 1);
    if (list->items->len / 2 >= list->wanted)
        uh_shortlist_cut(list, list->wanted);
    return true;
}

GArray *uh_shortlist_finish(uh_shortlist *list)
{
    uh_shortlist_cut(list, list->wanted);
    return g_steal_pointer(&list->items);
}
