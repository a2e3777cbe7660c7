#include "query/spikes/digest.h"

#include "format/hash.h"
#include "reader/bisect.h"

#include <math.h>

enum {
    LONGEST_MESSAGE = 256, /* bytes that tell messages apart */
};

bool uh_worth_digesting(const uh_block *block)
{
    return block->notes & (uh_note_bit(UH_NOTE_COUNTER) | uh_note_bit(UH_NOTE_ARGUMENT) |
                           uh_note_bit(UH_NOTE_MESSAGE) | uh_note_bit(UH_NOTE_BOOKMARK));
}

GArray *uh_digest_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uh_gist));
}

static uint64_t subject_of(uh_record_kind kind, uint64_t owner, uint64_t text)
{
    const uint64_t parts[] = {kind, owner, text};
    return uh_hash((uh_span){(const uint8_t *)parts, sizeof parts});
}

/* So that "sent 12 packets" is no news after "sent 9 packets". */
static uint64_t hash_without_digits(uh_span text)
{
    uint8_t rest[LONGEST_MESSAGE];
    size_t size = 0;
    for (size_t i = 0; i < text.size && size < sizeof rest; i++) {
        if (!g_ascii_isdigit(text.data[i]))
            rest[size++] = text.data[i];
    }
    return uh_hash((uh_span){rest, size});
}

static double number_of(int64_t type, int64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return type == UH_VALUE_REAL ? real : (double)bits;
}

/* Returns false for a note of any other kind. */
static bool summarise(uh_gist *gist, const uh_record *note, const uh_timers *timers,
                      size_t site_count)
{
    double number = NAN;
    if (note->kind == UH_NOTE_COUNTER && (uint64_t)note->counter.site < site_count) {
        gist->subject = subject_of(note->kind, timers->of_site[note->counter.site], 0);
        number = number_of(note->counter.type, note->counter.number);
    } else if (note->kind == UH_NOTE_ARGUMENT) {
        gist->subject = subject_of(note->kind, gist->timer, uh_hash(note->argument.key));
        if (note->argument.type == UH_VALUE_INTEGER || note->argument.type == UH_VALUE_REAL)
            number = number_of(note->argument.type, note->argument.number);
        else
            gist->text = uh_hash(note->argument.text) | 1;
    } else if (note->kind == UH_NOTE_MESSAGE || note->kind == UH_NOTE_BOOKMARK) {
        gist->subject = subject_of(note->kind, 0, hash_without_digits(note->message.text));
    } else {
        return false;
    }
    gist->kind = note->kind;
    gist->low.value = gist->high.value = number;
    return true;
}

static size_t first_note_from(const uh_walk *walk, int64_t time_ns)
{
    return UH_COUNT_BELOW(walk->notes, walk->note_count, time_ns, time_ns);
}

void uh_digest_notes(GArray *digest, uh_lens *lens, const uh_track *track, uh_window frame,
                     int64_t next_ns)
{
    const uh_timers *timers = uh_lens_paths(lens)->timers;
    size_t site_count = uh_lens_trace(lens)->sites->len;
    int64_t end_ns = uh_max(frame.to_ns, next_ns);
    for (const uh_block *block = uh_block_reaching(track, frame.from_ns);
         block < track->blocks + track->block_count && block->begin_ns < end_ns; block++) {
        const uh_walk *walk = uh_worth_digesting(block) ? uh_lens_walk(lens, block) : nullptr;
        for (size_t i = walk ? first_note_from(walk, frame.from_ns) : 0;
             walk && i < walk->note_count && walk->notes[i].time_ns < end_ns; i++) {
            const uh_note *note = &walk->notes[i];
            uh_record record = uh_note_record(note);
            uh_gist gist = {
                .low = {NAN, block, i},
                .high = {NAN, block, i},
                .timer =
                    timers->of_site[note->zone != UH_NO_ZONE ? walk->zones[note->zone].site : 0],
                .in_pause = note->time_ns > frame.to_ns,
            };
            if (summarise(&gist, &record, timers, site_count))
                g_array_append_val(digest, gist);
        }
    }
}

int uh_gist_order(const uh_gist *a, const uh_gist *b)
{
    int order = uh_order((int64_t)a->subject, (int64_t)b->subject);
    return order ? order : uh_order((int64_t)a->text, (int64_t)b->text);
}

static int by_subject(gconstpointer left, gconstpointer right)
{
    const uh_gist *a = left;
    const uh_gist *b = right;
    int order = uh_gist_order(a, b);
    return order ? order : a->in_pause - b->in_pause;
}

void uh_gist_widen(uh_gist *range, const uh_gist *other)
{
    if (other->low.value < range->low.value || isnan(range->low.value))
        range->low = other->low;
    if (other->high.value > range->high.value || isnan(range->high.value))
        range->high = other->high;
}

void uh_digest_finish(GArray *digest)
{
    g_array_sort(digest, by_subject);
    uh_gist *gists = (uh_gist *)digest->data;
    guint kept = 0;
    for (guint i = 0; i < digest->len; i++) {
        if (kept > 0 && by_subject(&gists[kept - 1], &gists[i]) == 0)
            uh_gist_widen(&gists[kept - 1], &gists[i]);
        else
            gists[kept++] = gists[i];
    }
    g_array_set_size(digest, kept);
}
