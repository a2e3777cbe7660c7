#include "format/sketch.h"

/* More zones than any file has, and few enough that sums of such counts cannot overflow. */
#define MAX_SPAN_ZONES ((uint64_t)1 << 44)

bool uh_site_sets_meet(const uh_site_set *a, const uh_site_set *b)
{
    uint64_t common = 0;
    for (size_t i = 0; i < UH_COUNT(a->bits); i++)
        common |= a->bits[i] & b->bits[i];
    return common != 0;
}

/* Joins a span to the row's last one if they belong together. */
static bool join(uh_sketch_row *row, const uh_sketch_span *span, unsigned scale)
{
    bool is_short = span->longest_ns >> scale == 0;
    if (is_short && span->end_ns < row->joins_before_ns) {
        uh_join_spans(&row->spans[row->count - 1], span);
        return true;
    }
    row->joins_before_ns = is_short ? ((span->end_ns >> scale) + 1) << scale : 0;
    return false;
}

int64_t uh_sketch_add(uh_sketch *sketch, size_t depth, const uh_sketch_span *span)
{
    if (depth >= sketch->depths)
        sketch->depths = depth + 1;
    size_t index = depth - sketch->first_depth;
    if (depth < sketch->first_depth || index >= sketch->most_rows)
        return 0;
    if (index >= sketch->row_count &&
        !uh_grow(&sketch->rows, &sketch->row_count, index + 1, sizeof *sketch->rows)) {
        sketch->failed = true;
        return 0;
    }

    uh_sketch_row *row = &sketch->rows[index];
    if (join(row, span, sketch->scale))
        return row->joins_before_ns;
    if (!uh_grow(&row->spans, &row->capacity, row->count + 1, sizeof *row->spans)) {
        row->joins_before_ns = 0;
        sketch->failed = true;
        return 0;
    }
    row->spans[row->count++] = *span;
    sketch->span_count++;
    return row->joins_before_ns;
}

void uh_sketch_add_sites(uh_sketch *sketch, size_t depth, const uh_site_set *sites)
{
    size_t index = depth - sketch->first_depth;
    for (size_t i = 0; index < sketch->row_count && i < UH_COUNT(sites->bits); i++)
        sketch->rows[index].sites.bits[i] |= sites->bits[i];
}

void uh_sketch_append(uh_sketch *sketch, const uh_sketch *later)
{
    for (size_t index = 0; index < later->row_count; index++) {
        for (size_t i = 0; i < later->rows[index].count; i++)
            uh_sketch_add(sketch, later->first_depth + index, &later->rows[index].spans[i]);
        uh_sketch_add_sites(sketch, later->first_depth + index, &later->rows[index].sites);
    }
    if (later->depths > sketch->depths)
        sketch->depths = later->depths;
    sketch->failed |= later->failed;
}

void uh_sketch_coarsen(uh_sketch *sketch, unsigned scale)
{
    if (scale <= sketch->scale)
        return;
    sketch->scale = scale;
    for (size_t index = 0; index < sketch->row_count; index++) {
        uh_sketch_row *row = &sketch->rows[index];
        size_t count = row->count;
        row->count = 0;
        row->joins_before_ns = 0;
        for (size_t i = 0; i < count; i++) {
            if (!join(row, &row->spans[i], scale))
                row->spans[row->count++] = row->spans[i];
        }
        sketch->span_count -= count - row->count;
    }
}

void uh_sketch_clear(uh_sketch *sketch)
{
    for (size_t index = 0; index < sketch->row_count; index++)
        uh_free(sketch->rows[index].spans);
    uh_free(sketch->rows);
    *sketch = (uh_sketch){
        .first_depth = sketch->first_depth, .most_rows = sketch->most_rows, .scale = sketch->scale};
}

static void put_span(uh_buffer *buffer, const uh_sketch_span *span, int64_t previous_end_ns,
                     uint32_t unit_ns)
{
    enum {
        MOST_NUMBERS = 7
    };
    uint8_t *at = uh_buffer_reserve(buffer, (size_t)MOST_NUMBERS * UH_VARINT_MAX);
    if (!at)
        return;
    at = uh_store_varint(at, span->count << 1 | ((span->flags & UH_ZONE_UNFINISHED) != 0));
    at = uh_store_varint(at, span->site);
    at = uh_store_varint(at, (uint64_t)(span->start_ns - previous_end_ns) / unit_ns);
    at = uh_store_varint(at, (uint64_t)(span->end_ns - span->start_ns) / unit_ns);
    if (span->count > 1) {
        at = uh_store_varint(at, span->busy_ns / unit_ns);
        at = uh_store_varint(at, (uint64_t)(span->longest_start_ns - span->start_ns) / unit_ns);
        at = uh_store_varint(at, (uint64_t)span->longest_ns / unit_ns);
    }
    buffer->size = (size_t)(at - buffer->data);
}

void uh_put_sketch(uh_buffer *buffer, const uh_sketch *sketch, uint32_t unit_ns)
{
    buffer->failed |= sketch->failed;
    uh_put_varint(buffer, unit_ns);
    uh_put_varint(buffer, sketch->depths);
    for (size_t depth = 0; depth < sketch->row_count && depth < sketch->depths; depth++) {
        const uh_sketch_row *row = &sketch->rows[depth];
        uh_put_varint(buffer, row->count);
        for (size_t i = 0; i < row->count; i++)
            put_span(buffer, &row->spans[i], i ? row->spans[i - 1].end_ns : 0, unit_ns);
        for (size_t i = 0; i < UH_COUNT(row->sites.bits); i++)
            uh_put_varint(buffer, row->sites.bits[i]);
    }
}

/* Turns `span` from the previous one of its row into the next. */
static void take_span(uh_cursor *cursor, uh_sketch_span *span, int64_t limit_ns, uint32_t unit_ns,
                      uint32_t site_count)
{
    uint64_t head = uh_take_varint(cursor);
    uint32_t site = uh_known_site(uh_take_varint(cursor), site_count);
    int64_t start_ns = span->end_ns + uh_take_time(cursor, unit_ns, limit_ns - span->end_ns);
    int64_t ns = uh_take_time(cursor, unit_ns, limit_ns - start_ns);
    *span = uh_lone_span(start_ns, start_ns + ns, site, head & 1 ? UH_ZONE_UNFINISHED : 0);
    span->count = head >> 1;
    cursor->failed |= span->count == 0 || span->count > MAX_SPAN_ZONES;
    if (span->count > 1) {
        span->busy_ns = (uint64_t)uh_take_time(cursor, unit_ns, ns);
        span->longest_start_ns += uh_take_time(cursor, unit_ns, ns);
        span->longest_ns = uh_take_time(cursor, unit_ns, span->end_ns - span->longest_start_ns);
    }
}

bool uh_take_sketch(uh_sketch *sketch, const uh_block *block, uh_span column, uint32_t site_count)
{
    uh_cursor cursor = uh_cursor_over(column);
    uint32_t unit_ns = uh_take_unit(&cursor);
    uint64_t depths = uh_take_varint(&cursor);
    if (cursor.failed || depths > UH_MAX_DEPTH)
        return false;
    if (depths > sketch->depths)
        sketch->depths = (size_t)depths;

    for (size_t depth = 0; depth < depths && uh_cursor_more(&cursor); depth++) {
        uh_sketch_span span = {0};
        for (uint64_t left = uh_take_varint(&cursor); left > 0; left--) {
            take_span(&cursor, &span, block->end_ns, unit_ns, site_count);
            if (cursor.failed || span.end_ns < block->begin_ns)
                return false;
            uh_sketch_add(sketch, depth, &span);
        }
        uh_site_set sites;
        for (size_t i = 0; i < UH_COUNT(sites.bits); i++)
            sites.bits[i] = uh_take_varint(&cursor);
        uh_sketch_add_sites(sketch, depth, &sites);
    }
    return !cursor.failed && !uh_cursor_more(&cursor);
}
