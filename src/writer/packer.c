#include "writer/packer.h"

#include "writer/summariser.h"

#include <errno.h>

enum {
    /* Enough to make a block's fixed costs small, while its zones, once walked, fit in the cache.
     */
    BLOCK_EVENTS = 32768,
    BLOCK_NOTE_BYTES = 512 << 10,
    EDGE_BATCH = 1024, /* edges for which room is made at once */
};

/* Zones of one depth that only lengthen the last span in the sketch, as nearly all do. Counting
 * them here takes a fraction of the time of telling the sketch of each. */
typedef struct streak {
    int64_t before;  /* a zone belongs if it ends before this, */
    int64_t longest; /* and lasts no longer than this */
    int64_t end;
    uint64_t count;
    int64_t busy;
} streak;

typedef struct open_zone {
    int64_t start;
    int64_t self;
    int64_t budget_ns;
    uint32_t site;
    bool is_frame;
    bool unfinished;
} open_zone;

typedef struct level {
    open_zone zone;
    streak streak;
    uh_site_set sites; /* of the zones that have ended here in this block */
} level;

struct uh_packer {
    uh_writer *writer;
    uint32_t unit_ns;
    bool started;
    int64_t now;

    /* Entry 0 takes the time outside all zones, so that there always is an innermost entry. */
    level *stack;
    size_t stack_capacity;
    size_t depth;
    uint32_t open_frames;
    uint32_t outermost_frame; /* its site */

    /* The block being filled. There is none while the column of open zones is empty. */
    uh_block block;
    size_t events_left;
    uh_buffer columns[UH_COLUMN_ENDS + 1];

    uh_summariser summariser;
};

static void start_block(uh_packer *packer, int64_t time)
{
    /* A block takes over where the last one ended, so that a track's blocks leave no time out. */
    if (!packer->started)
        packer->now = time;
    packer->started = true;
    packer->block.begin_ns = packer->now * packer->unit_ns;

    /* Deep stacks get long blocks, lest repeating the stack outgrow the events. */
    packer->events_left = BLOCK_EVENTS + 2 * packer->depth;

    uh_buffer *open = &packer->columns[UH_COLUMN_OPEN];
    uh_put_varint(open, packer->unit_ns);
    uh_put_varint(open, packer->depth);
    for (size_t i = 1; i <= packer->depth; i++) {
        uh_put_varint(open, packer->stack[i].zone.site);
        uh_put_varint(open, (uint64_t)(packer->now - packer->stack[i].zone.start));
        uh_put_varint(open, (uint64_t)packer->stack[i].zone.self);
        uh_put_varint(open, (uint64_t)packer->stack[i].zone.budget_ns);
    }
}

static void end_streak(uh_packer *packer, size_t depth)
{
    streak *s = &packer->stack[depth + 1].streak;
    if (s->count > 0) {
        uh_sketch_span span = {.end_ns = s->end * packer->unit_ns,
                               .count = s->count,
                               .busy_ns = (uint64_t)(s->busy * packer->unit_ns)};
        uh_sketch_add(&packer->summariser.sketch, depth, &span);
    }
    *s = (streak){0};
}

/* Below the sketch's rows, all that matters is the first zone at each depth in each sketch. */
static void restart_deep_streaks(uh_packer *packer)
{
    for (size_t i = UH_SKETCHED_DEPTHS + 1; i < packer->stack_capacity; i++)
        packer->stack[i].streak = (streak){0};
}

static void end_block(uh_packer *packer)
{
    for (size_t depth = 0; depth < UH_SKETCHED_DEPTHS && depth + 1 < packer->stack_capacity;
         depth++) {
        end_streak(packer, depth);
        uh_sketch_add_sites(&packer->summariser.sketch, depth, &packer->stack[depth + 1].sites);
        packer->stack[depth + 1].sites = (uh_site_set){0};
    }

    uh_columns columns = {0};
    for (size_t id = 0; id < UH_COUNT(packer->columns); id++) {
        if (packer->columns[id].failed)
            uh_writer_fail(packer->writer, ENOMEM);
        columns.of[id] = uh_buffer_span(&packer->columns[id]);
        packer->columns[id].size = 0;
    }
    packer->block.end_ns = packer->now * packer->unit_ns;
    if (columns.of[UH_COLUMN_OPEN].size > 0) {
        uh_writer_add_block(packer->writer, packer->block, &columns);
        if (uh_summariser_add_block(&packer->summariser, &packer->block))
            restart_deep_streaks(packer);
    }
    packer->block.zones = 0;
    packer->block.frames = 0;
    packer->block.notes = 0;
    packer->events_left = 0;
}

/* Sees to it that the block has room for an event. A full block is ended only now, so that the
 * latest event is always in the block being filled. */
static void make_room(uh_packer *packer, int64_t time)
{
    if (packer->events_left == 0 || packer->columns[UH_COLUMN_RECORDS].size >= BLOCK_NOTE_BYTES) {
        end_block(packer);
        start_block(packer, time);
    }
}

static void list_frame(uh_packer *packer, const open_zone *zone, size_t depth, int64_t end)
{
    if (--packer->open_frames == 0)
        packer->outermost_frame = 0;
    uh_listed_frame frame = {
        .start_ns = zone->start * packer->unit_ns,
        .end_ns = end * packer->unit_ns,
        .budget_ns = zone->budget_ns,
        .site = zone->site,
        .depth = (uint32_t)depth,
        .enclosing = packer->open_frames,
        .outermost = packer->outermost_frame,
        .unfinished = zone->unfinished,
    };
    uh_frame_lister_add(&packer->summariser.lister, &frame);
}

/* Summarises a zone that has just ended and is no part of a streak, and starts one after it. */
static void summarise(uh_packer *packer, level *top, int64_t end)
{
    const open_zone *zone = &top->zone;
    const int64_t unit_ns = packer->unit_ns;
    size_t depth = (size_t)(top - packer->stack) - 1;
    end_streak(packer, depth);
    uh_sketch_span span = uh_lone_span(zone->start * unit_ns, end * unit_ns, zone->site,
                                       zone->unfinished ? UH_ZONE_UNFINISHED : 0);
    top->streak.before = uh_sketch_add(&packer->summariser.sketch, depth, &span) / unit_ns;
    top->streak.longest = end - zone->start;
    if (depth >= UH_SKETCHED_DEPTHS)
        top->streak = (streak){.before = INT64_MAX, .longest = INT64_MAX};
    if (zone->is_frame)
        list_frame(packer, zone, depth, end);
}

static inline bool extend_streak(streak *s, int64_t start, int64_t end)
{
    if (!UH_LIKELY(end < s->before && end - start <= s->longest))
        return false;
    s->end = end;
    s->count++;
    s->busy += end - start;
    return true;
}

/* Only as far as is needed, as there may be thousands of tracks. Returns where `top` is now. */
static level *deepen(uh_packer *packer, const level *top)
{
    size_t depth = (size_t)(top - packer->stack);
    bool grown = uh_grow(&packer->stack, &packer->stack_capacity, depth + 2, sizeof *packer->stack);
    return grown ? &packer->stack[depth] : NULL;
}

/* The hot loop of recording. Its state is in local variables because, for all the compiler knows,
 * each byte stored could change the packer. */
static bool pack(uh_packer *packer, const uh_edge *edges, size_t count)
{
    uh_buffer *columns = packer->columns;
    uint8_t *ops = uh_buffer_reserve(&columns[UH_COLUMN_OPS], count * UH_VARINT_MAX);
    uint8_t *begins = uh_buffer_reserve(&columns[UH_COLUMN_BEGINS], count * UH_VARINT_MAX);
    uint8_t *ends = uh_buffer_reserve(&columns[UH_COLUMN_ENDS], count * UH_VARINT_MAX);
    if (!ops || !begins || !ends)
        return false;

    int64_t last = count > 0 ? edges[count - 1].time : packer->now;
    uh_summariser_expect(&packer->summariser, &packer->block, last * packer->unit_ns);
    level *top = &packer->stack[packer->depth];
    int64_t now = packer->now;
    for (size_t i = 0; i < count; i++) {
        uh_edge edge = edges[i];
        int64_t elapsed = edge.time - now;
        now = edge.time;
        if (edge.op == UH_OP_END) {
            *ops++ = UH_OP_END;
            ends = uh_store_varint(ends, (uint64_t)elapsed);
            uh_site_set_add(&top->sites, top->zone.site);
            if (!extend_streak(&top->streak, top->zone.start, now))
                summarise(packer, top, now);
            top--;
        } else {
            if (!UH_LIKELY(top + 1 < packer->stack + packer->stack_capacity) &&
                !(top = deepen(packer, top)))
                return false;
            ops = uh_store_varint(ops, edge.op);
            begins = uh_store_varint(begins, (uint64_t)elapsed);
            top->zone.self += elapsed;
            (++top)->zone = (open_zone){.start = now, .site = edge.op - UH_OP_NOTE};
        }
    }

    size_t depth = (size_t)(top - packer->stack);
    packer->block.zones += (uint32_t)((count + depth - packer->depth) / 2);
    packer->depth = depth;
    packer->now = now;
    packer->events_left -= count;
    columns[UH_COLUMN_OPS].size = (size_t)(ops - columns[UH_COLUMN_OPS].data);
    columns[UH_COLUMN_BEGINS].size = (size_t)(begins - columns[UH_COLUMN_BEGINS].data);
    columns[UH_COLUMN_ENDS].size = (size_t)(ends - columns[UH_COLUMN_ENDS].data);
    return true;
}

uh_packer *uh_packer_new(uh_writer *writer, uint32_t track, uint32_t unit_ns)
{
    uh_packer *packer = uh_allocate(sizeof *packer);
    if (!packer || !uh_grow(&packer->stack, &packer->stack_capacity, 1, sizeof *packer->stack)) {
        uh_free(packer);
        uh_writer_fail(writer, ENOMEM);
        return NULL;
    }
    packer->writer = writer;
    packer->unit_ns = unit_ns;
    packer->block = (uh_block){.kind = UH_BLOCK_EVENTS, .track = track};
    packer->summariser = uh_summariser_new(writer, unit_ns);
    return packer;
}

void uh_packer_add_edges(uh_packer *packer, const uh_edge *edges, size_t count)
{
    while (count > 0 && !uh_writer_error(packer->writer)) {
        make_room(packer, edges->time);
        size_t batch = count < EDGE_BATCH ? count : EDGE_BATCH;
        if (batch > packer->events_left)
            batch = packer->events_left;
        if (!pack(packer, edges, batch))
            uh_writer_fail(packer->writer, ENOMEM);
        edges += batch;
        count -= batch;
    }
}

/* Returns the innermost zone, having seen to it that no streak will take it. */
static open_zone *single_out(uh_packer *packer)
{
    packer->stack[packer->depth].streak.before = 0;
    return &packer->stack[packer->depth].zone;
}

void uh_packer_begin(uh_packer *packer, int64_t time, uint32_t site, uh_site_kind kind)
{
    uh_packer_add_edges(packer, &(uh_edge){time, uh_op_begin(site)}, 1);
    packer->block.zones -= uh_is_interlude(kind);
    if (kind == UH_SITE_FRAME) {
        packer->block.frames++;
        single_out(packer)->is_frame = true;
        if (packer->open_frames++ == 0)
            packer->outermost_frame = site;
    }
}

void uh_packer_end(uh_packer *packer, int64_t time, bool unfinished)
{
    if (unfinished) {
        /* The note must be in the block that has the end, even if that makes the block longer. */
        make_room(packer, time);
        packer->events_left++;
        uh_packer_note(packer, time, &(uh_record){.kind = UH_NOTE_UNFINISHED});
        if (!uh_writer_error(packer->writer) && !pack(packer, &(uh_edge){time, UH_OP_END}, 1))
            uh_writer_fail(packer->writer, ENOMEM);
    } else {
        uh_packer_add_edges(packer, &(uh_edge){time, UH_OP_END}, 1);
    }
}

void uh_packer_note(uh_packer *packer, int64_t time, const uh_record *note)
{
    make_room(packer, time);
    uh_put_varint(&packer->columns[UH_COLUMN_OPS], UH_OP_NOTE);
    uh_put_varint(&packer->columns[UH_COLUMN_BEGINS], (uint64_t)(time - packer->now));
    uh_put_record(&packer->columns[UH_COLUMN_RECORDS], note);
    packer->block.notes |= uh_note_bit(note->kind);
    uh_marker_note(&packer->summariser.marker, time * packer->unit_ns, note);

    open_zone *top = &packer->stack[packer->depth].zone;
    top->self += time - packer->now;
    if (note->kind == UH_NOTE_UNFINISHED)
        single_out(packer)->unfinished = true;
    if (note->kind == UH_NOTE_BUDGET)
        top->budget_ns = uh_max(note->budget.ns, 0);
    packer->now = time;
    packer->events_left--;
}

void uh_packer_flush(uh_packer *packer)
{
    end_block(packer);
    for (size_t id = 0; id < UH_COUNT(packer->columns); id++)
        uh_buffer_free(&packer->columns[id]);

    size_t needed = packer->depth + 1;
    level *stack = uh_reallocate(packer->stack, needed * sizeof *stack);
    if (stack) {
        packer->stack = stack;
        packer->stack_capacity = needed;
    }
}

void uh_packer_close(uh_packer *packer, int64_t time)
{
    if (packer->depth > 0 && time > packer->now) {
        if (packer->columns[UH_COLUMN_OPEN].size == 0)
            start_block(packer, time);
        packer->now = time;
    }
    uh_packer_flush(packer);
    uh_summariser_close(&packer->summariser);
    uh_free(packer->stack);
    uh_free(packer);
}
