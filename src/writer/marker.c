#include "writer/marker.h"

#include <errno.h>

/* A summary has the finest cells that keep it small, so one of few notes holds each exactly. */
enum {
    MOST_BULK = 1024,      /* in marks of counters */
    MESSAGE_BULK = 8,      /* in the same */
    WEIGHT_PER_BULK = 128, /* the least, for a summary to be worth writing */
    FINEST_WEIGHT = 256 << 10,
    NOTE_WEIGHT = 4,
};

static size_t bulk_of(const uh_marks *marks)
{
    return marks->count + (MESSAGE_BULK - 1) * marks->message_count;
}

/* With very many counters, wider cells stop helping once one could hold all of their marks. */
static void fit(uh_marks *marks)
{
    while (bulk_of(marks) > MOST_BULK &&
           (marks->of[marks->count - 1].start_ns - marks->of[0].start_ns) >> marks->scale > 0)
        uh_marks_coarsen(marks);
}

void uh_marker_note(uh_marker *marker, int64_t time_ns, const uh_record *note)
{
    uh_mark mark;
    if (!(uh_note_bit(note->kind) & UH_MARKED_NOTES) || !uh_mark_of_note(note, time_ns, &mark))
        return;
    if (!mark.is_message) {
        /* Several sites may be one counter, whose last value a reader must know. */
        marker->samples = time_ns == marker->sampled_ns ? marker->samples : 0;
        marker->sampled_ns = time_ns;
        mark.order = marker->samples++;
    }
    uh_marks_add(&marker->marks, &mark);
    fit(&marker->marks);
    marker->finest.coverage.weight += NOTE_WEIGHT;
}

/* Writes the marks of a level that is complete, and makes them a part of the level above. */
static void hand_up(const uh_marker *marker, const uh_marks *marks, const uh_mark_level *done,
                    uh_mark_level *above)
{
    uh_buffer bytes = {0};
    uh_put_marks(&bytes, marks, marker->unit_ns);
    uh_block block = {.kind = UH_BLOCK_MARKS, .scale = marks->scale, .notes = done->notes};
    if (bulk_of(marks) * WEIGHT_PER_BULK <= done->coverage.weight)
        uh_write_summary(marker->writer, block, done->coverage, &bytes);

    uh_coverage_extend(&above->coverage, done->coverage);
    above->notes |= done->notes;
    above->scale = marks->scale > above->scale ? marks->scale : above->scale;
    above->parts++;
    uh_put_span(&above->stored, uh_buffer_span(&bytes));
    above->stored.failed |= bytes.failed;
    uh_buffer_free(&bytes);
}

static uh_marks join_parts(const uh_mark_level *level)
{
    uh_marks marks = {.scale = level->scale, .failed = level->stored.failed};
    uh_block bounds = {.end_ns = level->coverage.end_ns};
    for (uh_cursor parts = uh_cursor_over(uh_buffer_span(&level->stored));
         uh_cursor_more(&parts);) {
        uh_take_marks(&marks, &bounds, uh_take_span(&parts));
        fit(&marks);
    }
    return marks;
}

/* Ends the finest summary, and each coarser one that it completes. */
static void end_summary(uh_marker *marker)
{
    uh_marks marks = marker->marks;
    uh_mark_level done = marker->finest;
    marker->finest = (uh_mark_level){0};

    /* The next is likely to need much the same scale, and each redrawing costs time. */
    bool is_sparse = bulk_of(&marks) <= MOST_BULK / 2;
    marker->marks =
        (uh_marks){.scale = marks.scale > 0 && is_sparse ? marks.scale - 1 : marks.scale};
    for (size_t i = 0;; i++) {
        if (!uh_grow(&marker->levels, &marker->level_count, i + 1, sizeof done)) {
            uh_writer_fail(marker->writer, ENOMEM);
            break;
        }
        hand_up(marker, &marks, &done, &marker->levels[i]);
        if (marker->levels[i].parts < UH_FAN_OUT)
            break;
        done = marker->levels[i];
        marker->levels[i] = (uh_mark_level){0};
        uh_marks_clear(&marks);
        marks = join_parts(&done);
        uh_buffer_free(&done.stored);
    }
    uh_marks_clear(&marks);
}

void uh_marker_add_block(uh_marker *marker, const uh_block *block)
{
    /* The index says which blocks have no such notes, so those are no work to read. */
    uh_coverage coverage = uh_coverage_of(block);
    if (!(block->notes & UH_MARKED_NOTES))
        coverage.weight = 0;
    uh_coverage_extend(&marker->finest.coverage, coverage);
    marker->finest.notes |= block->notes & UH_MARKED_NOTES;
    if (marker->finest.coverage.weight >= FINEST_WEIGHT)
        end_summary(marker);
}

void uh_marker_free(uh_marker *marker)
{
    uh_marks_clear(&marker->marks);
    for (size_t i = 0; i < marker->level_count; i++)
        uh_buffer_free(&marker->levels[i].stored);
    uh_free(marker->levels);
}
