#include "drain/nest.h"

#include <errno.h>

bool uh_nest_reserve(uh_nest *nest, size_t more)
{
    if (!uh_grow(&nest->stack, &nest->capacity, nest->depth + more + 1, sizeof *nest->stack) ||
        !uh_grow(&nest->places, &nest->place_capacity, nest->depth + more + 1,
                 sizeof *nest->places)) {
        uh_ledger_fail(nest->ledger, ENOMEM);
        return false;
    }
    nest->stack[0] = UH_ENTRY_MARKED;
    return true;
}

void uh_nest_note(uh_nest *nest, const uh_record *note)
{
    uh_nest_methods(nest)->note(nest->track, nest->now, note);
}

bool uh_nest_is_in_hiding(const uh_nest *nest)
{
    return nest->too_deep > 0 || (nest->depth > 0 && (nest->stack[nest->depth] & UH_ENTRY_HIDDEN));
}

uint32_t uh_nest_path(uh_nest *nest)
{
    size_t known = nest->depth;
    while (known > 0 && !nest->places[known].node)
        known--;
    uint32_t node = known > 0 ? nest->places[known].node : 0;
    while (known++ < nest->depth) {
        uh_nest_place *place = &nest->places[known];
        node = place->node =
            place->site ? uh_stacks_zone(&nest->ledger->stacks, node, place->site) : node;
    }
    return node;
}

/* These two tell the receiver of the innermost entry. */

static void begin(uh_nest *nest, uint32_t site, uh_site_kind kind)
{
    bool hidden = nest->stack[nest->depth] & UH_ENTRY_HIDDEN;
    nest->places[nest->depth] = (uh_nest_place){hidden ? 0 : site, 0};
    if (hidden)
        return;
    uh_nest_methods(nest)->begin(nest->track, nest->now, site, kind);
    nest->ledger->recorded.zones++;
    nest->ledger->recorded.frames += kind == UH_SITE_FRAME;
}

static void end(uh_nest *nest, bool unfinished)
{
    if (!(nest->stack[nest->depth] & UH_ENTRY_HIDDEN))
        uh_nest_methods(nest)->end(nest->track, nest->now, unfinished);
}

static bool push(uh_nest *nest, uint32_t entry, uh_site_kind kind)
{
    if (nest->depth >= UH_NEST_LIMIT || !uh_nest_reserve(nest, 1)) {
        uh_ledger_tally(nest->ledger, UH_TALLY_TOO_DEEP, entry & UH_ENTRY_SITE, 1);
        nest->too_deep += !(entry & UH_ENTRY_MARKED);
        return false;
    }
    nest->stack[++nest->depth] = entry;
    begin(nest, entry & UH_ENTRY_SITE, kind);
    return true;
}

static void push_frame(uh_nest *nest, uh_mark frame, uint32_t flags)
{
    double budget_ns = frame.budget_ms * 1e6 + 0.5;
    if (push(nest, frame.site | flags | (frame.hidden ? UH_ENTRY_HIDDEN : 0), UH_SITE_FRAME) &&
        !frame.hidden && budget_ns >= 1 && budget_ns < 0x1p62)
        uh_nest_note(nest, &(uh_record){UH_NOTE_BUDGET, .budget = {(int64_t)budget_ns}});
}

/* Returns the mark that was waiting for the zone, or one with no site. */
static uh_mark pop(uh_nest *nest, bool unfinished)
{
    end(nest, unfinished);
    bool awaited = nest->stack[nest->depth--] & UH_ENTRY_AWAITED;
    return awaited ? nest->waiting[--nest->waiting_count] : (uh_mark){0};
}

/* Ends the zone at a depth, and first any that are still open inside it. */
static void end_at(uh_nest *nest, size_t depth)
{
    while (nest->depth > depth) {
        uint32_t entry = nest->stack[nest->depth];
        if (entry & UH_ENTRY_FIRST)
            nest->wrapper = nest->stack[depth] & UH_ENTRY_SITE;
        if (!(entry & UH_ENTRY_MARKED))
            uh_ledger_tally(nest->ledger, UH_TALLY_MISSING_END, entry & UH_ENTRY_SITE, 1);
        pop(nest, true);
    }
    uh_mark waiting = pop(nest, false);
    if (waiting.site)
        uh_nest_mark(nest, waiting);
}

/* Ends the zone at a depth, or counts the end as stray if that is 0. */
static void end_found(uh_nest *nest, size_t depth, uint32_t site)
{
    if (nest->too_deep > 0)
        nest->too_deep--;
    else if (depth > 0)
        end_at(nest, depth);
    else
        uh_ledger_tally(nest->ledger, nest->blind ? UH_TALLY_UNSEEN_BEGIN : UH_TALLY_STRAY_END,
                        site, 1);
}

void uh_nest_begin(uh_nest *nest, uint32_t site)
{
    push(nest, site, UH_SITE_ZONE);
}

void uh_nest_begin_hidden(uh_nest *nest, uint32_t site)
{
    push(nest, site | UH_ENTRY_HIDDEN, UH_SITE_ZONE);
}

void uh_nest_frame(uh_nest *nest, uh_mark frame)
{
    push_frame(nest, frame, 0);
}

void uh_nest_close(uh_nest *nest, uint32_t site)
{
    size_t depth = nest->too_deep ? 0 : nest->depth;
    while (depth > 0 && (nest->stack[depth] & (UH_ENTRY_SITE | UH_ENTRY_MARKED)) != site)
        depth--;
    end_found(nest, depth, site);
}

void uh_nest_end(uh_nest *nest, uint32_t site)
{
    size_t depth = nest->depth;
    while (depth > 0 && (nest->stack[depth] & UH_ENTRY_MARKED))
        depth--;
    end_found(nest, depth, site);
}

static void next(uh_nest *nest, uint32_t site, uint32_t hidden)
{
    if (nest->too_deep > 0) {
        uh_ledger_tally(nest->ledger, UH_TALLY_TOO_DEEP, site, 1);
    } else if (nest->depth > 0 && !(nest->stack[nest->depth] & UH_ENTRY_MARKED)) {
        /* The entry stays, so that whatever would have ended the old zone ends the new one. */
        end(nest, false);
        nest->stack[nest->depth] = (nest->stack[nest->depth] & ~(uint32_t)UH_ENTRY_HIDDEN) | hidden;
        begin(nest, site, UH_SITE_ZONE);
    } else {
        end_found(nest, 0, site);
        push(nest, site | hidden, UH_SITE_ZONE);
    }
}

void uh_nest_next(uh_nest *nest, uint32_t site)
{
    next(nest, site, 0);
}

void uh_nest_next_hidden(uh_nest *nest, uint32_t site)
{
    next(nest, site, UH_ENTRY_HIDDEN);
}

/* Puts a mark off until the zone at a depth ends. If one is waiting for that zone already, then the
 * zone holds a loop of its own, whose frames belong inside it. */
static bool put_off(uh_nest *nest, uh_mark mark, size_t depth)
{
    for (size_t inner = depth; inner <= nest->depth; inner++) {
        if (nest->stack[inner] & UH_ENTRY_AWAITED)
            return false;
    }
    if (nest->waiting_count == UH_MAX_WAITING_MARKS)
        return false;
    nest->stack[depth] |= UH_ENTRY_AWAITED;
    nest->waiting[nest->waiting_count++] = mark;
    return true;
}

/* A mark ends the innermost marked frame of its name and begins the next, at once if no zone is
 * open inside that frame. Otherwise it waits for such zones to end, as frames must nest. Take
 *
 *     for (;;) { { UH_ZONE("work"); } { UH_ZONE("present"); UH_FRAME_MARK("frame", 0); } }
 *
 *   mark  stack            what happens
 *   1     present          There is no frame, and `present` may hold the whole loop, so one begins
 *                          inside it. `present` ends, cuts it short, and becomes the wrapper.
 *   2     present          There is no frame, but `present` is the wrapper. The mark waits, and a
 *                          frame begins when `present` ends.
 *   3...  frame > present  `present` is the frame's child. The mark waits for it to end, and then
 *                          ends the frame and begins the next. */
void uh_nest_mark(uh_nest *nest, uh_mark mark)
{
    size_t child = 0;   /* the outermost zone inside the frame that this mark ends */
    size_t wrapper = 0; /* the outermost that is known to end within a frame */
    size_t depth = nest->depth;
    for (; depth > 0; depth--) {
        uint32_t site = nest->stack[depth] & UH_ENTRY_SITE;
        if (!(nest->stack[depth] & UH_ENTRY_MARKED)) {
            child = depth;
            wrapper = site == nest->wrapper ? depth : wrapper;
        } else if (uh_ledger_same_name(nest->ledger, site, mark.site)) {
            break;
        }
    }

    if (depth > 0 && child == 0) {
        while (nest->depth >= depth)
            pop(nest, nest->depth > depth);
        push_frame(nest, mark, UH_ENTRY_MARKED);
    } else if (!(depth > 0 && put_off(nest, mark, child)) &&
               !(wrapper > 0 && put_off(nest, mark, wrapper))) {
        push_frame(nest, mark, UH_ENTRY_MARKED | UH_ENTRY_FIRST);
    }
}

void uh_nest_break(uh_nest *nest)
{
    while (nest->depth > 0)
        pop(nest, true);
    nest->too_deep = 0;
    nest->blind = true;
}
