#include "format/frame_list.h"

/* The bits of a frame's first number. */
enum {
    UNFINISHED = 1,
    DESCRIBED = 2, /* it differs from the frame before it in more than its times */
    EARLIER = 4,   /* it starts before that frame ends */
    MOST_NUMBERS = 9,
};

void uh_frame_list_add(uh_frame_list *list, const uh_listed_frame *frame)
{
    uint8_t *at = uh_buffer_reserve(&list->bytes, (size_t)MOST_NUMBERS * UH_VARINT_MAX);
    if (!at)
        return;
    if (list->count == 0)
        at = uh_store_varint(at, list->unit_ns);

    int64_t pause_ns = frame->start_ns - list->last.end_ns;
    bool described = !uh_same_sort(frame, &list->last) || frame->budget_ns != list->last.budget_ns;
    *at++ = (uint8_t)((frame->unfinished ? UNFINISHED : 0) | (described ? DESCRIBED : 0) |
                      (pause_ns < 0 ? EARLIER : 0));
    at = uh_store_varint(at, (uint64_t)uh_max(pause_ns, -pause_ns) / list->unit_ns);
    at = uh_store_varint(at, (uint64_t)(frame->end_ns - frame->start_ns) / list->unit_ns);
    if (described) {
        at = uh_store_varint(at, frame->site);
        at = uh_store_varint(at, frame->depth);
        at = uh_store_varint(at, (uint64_t)frame->budget_ns);
        at = uh_store_varint(at, frame->enclosing);
        at = uh_store_varint(at, frame->outermost);
    }
    list->bytes.size = (size_t)(at - list->bytes.data);
    list->last = *frame;
    list->count++;
}

void uh_frame_list_clear(uh_frame_list *list)
{
    uh_buffer_free(&list->bytes);
    *list = (uh_frame_list){.unit_ns = list->unit_ns};
}

uh_frame_cursor uh_frame_cursor_over(uh_span bytes, uint32_t site_count)
{
    uh_frame_cursor cursor = {.bytes = uh_cursor_over(bytes), .site_count = site_count};
    if (bytes.size > 0)
        cursor.unit_ns = uh_take_unit(&cursor.bytes);
    return cursor;
}

bool uh_take_frame(uh_frame_cursor *cursor)
{
    uh_cursor *bytes = &cursor->bytes;
    uh_listed_frame *frame = &cursor->frame;
    if (!uh_cursor_more(bytes))
        return false;

    uint64_t head = uh_take_varint(bytes);
    uint32_t unit_ns = cursor->unit_ns;
    int64_t now = frame->end_ns;
    if (head & EARLIER)
        now -= uh_take_time(bytes, unit_ns, now);
    else
        now += uh_take_time(bytes, unit_ns, UH_MAX_TIME - 1 - now);
    frame->start_ns = now;
    frame->end_ns = now + uh_take_time(bytes, unit_ns, UH_MAX_TIME - 1 - now);
    frame->unfinished = head & UNFINISHED;
    if (head & DESCRIBED) {
        frame->site = uh_known_site(uh_take_varint(bytes), cursor->site_count);
        frame->depth = (uint32_t)uh_take_varint(bytes);
        frame->budget_ns = uh_take_time(bytes, 1, INT64_MAX);
        frame->enclosing = (uint32_t)uh_take_varint(bytes);
        frame->outermost = uh_known_site(uh_take_varint(bytes), cursor->site_count);
        bytes->failed |= frame->depth >= UH_MAX_DEPTH;
    }
    return !bytes->failed;
}
