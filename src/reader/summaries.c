#include "reader/summaries.h"

#include "reader/bisect.h"

/* How many of a track's blocks lie before an offset in the file. `passed` is the answer for an
 * earlier offset, or 0. From there it is a few steps, where a search would miss the cache. */
static size_t blocks_before(const uh_track *track, uint64_t offset, size_t passed)
{
    if (passed == 0)
        return UH_COUNT_BELOW(track->blocks, track->block_count, offset, (int64_t)offset);
    while (passed < track->block_count && track->blocks[passed].offset < offset)
        passed++;
    return passed;
}

/* All tracks' blocks are in one array, so this is by track, then by time, then largest first. */
static int by_place(gconstpointer left, gconstpointer right)
{
    const uh_run *a = left;
    const uh_run *b = right;
    return a->first != b->first ? uh_order(a->first - b->first, 0) : uh_order(b->end - a->end, 0);
}

void uh_place_summaries(uh_trace *trace)
{
    const GArray *summaries = trace->contents.summaries;
    trace->summarised = g_array_sized_new(FALSE, FALSE, sizeof(uh_run), summaries->len);
    g_autofree size_t *passed = g_new0(size_t, trace->tracks->len);
    for (guint i = 0; i < summaries->len; i++) {
        const uh_block *summary = &g_array_index(summaries, uh_block, i);
        if (summary->track >= trace->tracks->len)
            continue;
        const uh_track *track = uh_track_at(trace, summary->track);
        size_t before = blocks_before(track, summary->offset, passed[summary->track]);
        passed[summary->track] = before;
        if (summary->covered == 0 || summary->covered > before)
            continue;

        /* Where one of its blocks is lost, the times do not fit. */
        uh_run run = {track->blocks + before - summary->covered, track->blocks + before, summary};
        if (run.first->begin_ns == summary->begin_ns && run.end[-1].end_ns == summary->end_ns)
            g_array_append_val(trace->summarised, run);
    }

    g_array_sort(trace->summarised, by_place);
    for (guint i = trace->summarised->len; i-- > 0;) {
        const uh_run *run = &g_array_index(trace->summarised, uh_run, i);
        uh_track *track = uh_track_at(trace, run->first->track);
        track->summarised = run;
        track->summarised_count++;
    }
}

/* How many of a track's summaries start before one of its blocks. */
static size_t summaries_before(const uh_track *track, const uh_block *block)
{
    size_t low = 0;
    for (size_t high = track->summarised_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (track->summarised[middle].first < block)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void uh_cover(const uh_track *track, const uh_block *first, const uh_block *end,
              uh_summary_test *test, const void *context, GArray *runs)
{
    for (size_t next = summaries_before(track, first); first < end;) {
        uh_run run = {first, first + 1, nullptr};
        while (!run.summary && next < track->summarised_count &&
               track->summarised[next].first <= first) {
            const uh_run *offer = &track->summarised[next++];
            if (offer->first == first && offer->end <= end && test(context, offer->summary))
                run = *offer;
        }
        g_array_append_val(runs, run);
        first = run.end;
    }
}

const uh_block *uh_summary_of(const uh_track *track, const uh_run *run, uh_block_kind kind)
{
    for (size_t i = summaries_before(track, run->first);
         i < track->summarised_count && track->summarised[i].first == run->first; i++) {
        const uh_run *offer = &track->summarised[i];
        if (offer->end == run->end && offer->summary->kind == kind)
            return offer->summary;
    }
    return nullptr;
}
