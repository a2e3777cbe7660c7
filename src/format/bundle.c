#include "format/bundle.h"

void uh_put_bundle(uh_frame_list *list, const uh_bundle *bundle)
{
    const uh_listed_frame *longest = &bundle->longest;
    uh_frame_list_add(list, longest);
    uh_put_varint(&list->bytes, bundle->count);
    uh_put_varint(&list->bytes, bundle->longest_index);
    uh_put_varint(&list->bytes, bundle->over_budget);
    const int64_t times_ns[] = {
        longest->start_ns - bundle->first_start_ns,
        bundle->last_end_ns - longest->end_ns,
        bundle->last_end_ns - bundle->last_start_ns,
        bundle->total_ns,
    };
    for (size_t i = 0; i < UH_COUNT(times_ns); i++)
        uh_put_varint(&list->bytes, (uint64_t)times_ns[i] / list->unit_ns);
}

static uint32_t take_count(uh_cursor *bytes, uint32_t most)
{
    return (uint32_t)uh_take_time(bytes, 1, most);
}

bool uh_take_bundle(uh_frame_cursor *cursor, uh_bundle *bundle)
{
    if (!uh_take_frame(cursor))
        return false;
    uh_cursor *bytes = &cursor->bytes;
    uint32_t unit_ns = cursor->unit_ns;
    uh_bundle b = {.count = take_count(bytes, UH_BUNDLE_FRAMES), .longest = cursor->frame};
    b.longest_index = take_count(bytes, b.count);
    b.over_budget = take_count(bytes, b.count);
    b.first_start_ns = b.longest.start_ns - uh_take_time(bytes, unit_ns, b.longest.start_ns);
    b.last_end_ns =
        b.longest.end_ns + uh_take_time(bytes, unit_ns, UH_MAX_TIME - 1 - b.longest.end_ns);
    b.last_start_ns =
        b.last_end_ns - uh_take_time(bytes, unit_ns, b.last_end_ns - b.first_start_ns);
    b.total_ns = uh_take_time(bytes, unit_ns, b.last_end_ns - b.first_start_ns);
    bytes->failed |= b.longest_index == b.count;
    *bundle = b;
    return !bytes->failed;
}
