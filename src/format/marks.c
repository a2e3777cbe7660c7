#include "format/marks.h"

#include <float.h>
#include <math.h>

/* More notes than any file has, and few enough that sums of such counts cannot overflow. */
#define MAX_MARK_NOTES ((int64_t)1 << 40)

/* ---- One mark ---- */

static long double value_of(uh_number number)
{
    return uh_number_in(number.is_real ? UH_VALUE_REAL : UH_VALUE_INTEGER, number.bits);
}

/* The isfinite of mingw-w64 brings a warning for this type. */
static bool is_finite(long double value)
{
    return fabsl(value) <= LDBL_MAX;
}

static bool is_less(uh_number a, uh_number b)
{
    return a.is_real || b.is_real ? value_of(a) < value_of(b) : a.bits < b.bits;
}

static uh_samples lone_sample(uh_number number)
{
    if (!number.is_real)
        return (uh_samples){number, 1, number, number, .sum_of_integers = number.bits};
    if (!is_finite(value_of(number)))
        return (uh_samples){.last = number};
    return (uh_samples){number, 1, number, number, .sum_of_reals = value_of(number)};
}

bool uh_mark_of_note(const uh_record *note, int64_t time_ns, uh_mark *mark)
{
    *mark = (uh_mark){.count = 1, .start_ns = time_ns, .end_ns = time_ns};
    if (note->kind == UH_NOTE_COUNTER) {
        mark->key = (uint32_t)note->counter.site;
        mark->samples =
            lone_sample((uh_number){note->counter.type == UH_VALUE_REAL, note->counter.number});
        return note->counter.site > 0 && note->counter.site <= UH_MAX_ID;
    }
    mark->is_bookmark = note->kind == UH_NOTE_BOOKMARK;
    mark->is_message = note->kind == UH_NOTE_MESSAGE || mark->is_bookmark;
    if (mark->is_message)
        mark->text = uh_text_cut(note->message.text, UH_MARK_TEXT);
    return mark->is_message;
}

static void join_samples(uh_samples *samples, const uh_samples *other)
{
    if (other->finite == 0)
        return;
    if (samples->finite == 0 || is_less(other->min, samples->min))
        samples->min = other->min;
    if (samples->finite == 0 || is_less(samples->max, other->max))
        samples->max = other->max;
    samples->finite += other->finite;

    int64_t before = samples->sum_of_integers;
    int64_t more = other->sum_of_integers;
    int64_t after = (int64_t)((uint64_t)before + (uint64_t)more);
    samples->sum_of_integers = after;
    samples->sum_wraps += other->sum_wraps + (more < 0 ? -(after > before) : after < before);
    samples->sum_of_reals += other->sum_of_reals;
}

static bool is_later(const uh_mark *other, const uh_mark *mark)
{
    if (other->is_bookmark != mark->is_bookmark)
        return other->is_bookmark;
    return other->end_ns != mark->end_ns ? other->end_ns > mark->end_ns
                                         : other->order >= mark->order;
}

bool uh_join_marks(uh_mark *mark, const uh_mark *other)
{
    bool later = is_later(other, mark);
    mark->start_ns = mark->count > 0 ? uh_min(mark->start_ns, other->start_ns) : other->start_ns;
    mark->count += other->count;
    if (later) {
        mark->end_ns = other->end_ns;
        mark->order = other->order;
        mark->is_bookmark = other->is_bookmark;
    }
    if (!other->is_message) {
        join_samples(&mark->samples, &other->samples);
        if (later)
            mark->samples.last = other->samples.last;
    }
    return later;
}

/* ---- A set of them ---- */

/* Where the mark of this key and cell is, or would go. */
static uint32_t *find_slot(const uh_marks *marks, const uh_mark *mark)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    int64_t cell = mark->start_ns >> marks->scale;
    uint64_t hash = (((uint64_t)mark->key << 39) + (uint64_t)cell) * golden_ratio;
    for (size_t i = (size_t)((hash >> 32) * marks->slot_count >> 32);; i++) {
        uint32_t *slot = &marks->slots[i & (marks->slot_count - 1)];
        const uh_mark *held = *slot ? &marks->of[*slot - 1] : NULL;
        if (!held || (held->key == mark->key && held->is_message == mark->is_message &&
                      held->start_ns >> marks->scale == cell))
            return slot;
    }
}

static bool make_room(uh_marks *marks)
{
    if (marks->count < marks->slot_count / 2)
        return true;
    size_t slot_count = marks->slot_count ? 2 * marks->slot_count : 8;
    uint32_t *slots = uh_allocate(slot_count * sizeof *slots);
    if (!slots || !uh_grow(&marks->of, &marks->capacity, slot_count / 2, sizeof *marks->of)) {
        uh_free(slots);
        marks->failed = true;
        return false;
    }
    uh_free(marks->slots);
    marks->slots = slots;
    marks->slot_count = slot_count;
    for (uint32_t i = 0; i < marks->count; i++)
        *find_slot(marks, &marks->of[i]) = i + 1;
    return true;
}

static void copy_text(uh_marks *marks, uh_mark *mark, uh_span text)
{
    uint8_t *copy = uh_reallocate((void *)mark->text.data, text.size + 1);
    marks->failed |= !copy;
    if (copy && text.size > 0)
        memcpy(copy, text.data, text.size);
    if (copy)
        mark->text = (uh_span){copy, text.size};
}

void uh_marks_add(uh_marks *marks, const uh_mark *mark)
{
    if (!make_room(marks))
        return;
    uint32_t *slot = find_slot(marks, mark);
    if (!*slot) {
        marks->of[marks->count++] = (uh_mark){mark->key, .is_message = mark->is_message};
        marks->message_count += mark->is_message;
        *slot = (uint32_t)marks->count;
    }
    uh_mark *held = &marks->of[*slot - 1];
    if (uh_join_marks(held, mark) && mark->is_message)
        copy_text(marks, held, mark->text);
}

void uh_marks_coarsen(uh_marks *marks)
{
    uh_marks coarser = {.scale = marks->scale + 1, .failed = marks->failed};
    for (size_t i = 0; i < marks->count; i++)
        uh_marks_add(&coarser, &marks->of[i]);
    uh_marks_clear(marks);
    *marks = coarser;
}

void uh_marks_clear(uh_marks *marks)
{
    for (size_t i = 0; i < marks->count; i++) {
        if (marks->of[i].is_message)
            uh_free((void *)marks->of[i].text.data);
    }
    uh_free(marks->of);
    uh_free(marks->slots);
    *marks = (uh_marks){.scale = marks->scale};
}

/* ---- As they are stored ---- */

/* The low bits of a mark's second number, above which is its count. */
enum {
    BOOKMARK = 1, /* for messages */
    LAST_IS_REAL = 1,
    MIN_IS_REAL = 2,
    MAX_IS_REAL = 4,
    FLAG_BITS = 3,
};

/* A sum of doubles may be too large for one, so it is stored as a number and a power of two. */
enum {
    SUM_BITS = 63,
    MOST_EXPONENT = 2048,
};

static void put_samples(uh_buffer *buffer, const uh_mark *mark, uint32_t unit_ns)
{
    const uh_samples *s = &mark->samples;
    uh_put_signed(buffer, s->last.bits);
    uh_put_varint(buffer, mark->order);
    if (mark->count == 1)
        return;
    uh_put_varint(buffer, (uint64_t)(mark->end_ns - mark->start_ns) / unit_ns);
    uh_put_varint(buffer, mark->count - s->finite);
    uh_put_signed(buffer, s->min.bits);
    uh_put_signed(buffer, s->max.bits);
    uh_put_signed(buffer, s->sum_of_integers);
    uh_put_signed(buffer, s->sum_wraps);
    int exponent = 0;
    long double fraction = is_finite(s->sum_of_reals) ? frexpl(s->sum_of_reals, &exponent) : 0;
    uh_put_signed(buffer, (int64_t)ldexpl(fraction, SUM_BITS));
    uh_put_signed(buffer, exponent);
}

static uint64_t flags_of(const uh_mark *mark)
{
    const uh_samples *s = &mark->samples;
    if (mark->is_message)
        return mark->is_bookmark ? BOOKMARK : 0;
    return (s->last.is_real ? LAST_IS_REAL : 0) | (s->min.is_real ? MIN_IS_REAL : 0) |
           (s->max.is_real ? MAX_IS_REAL : 0);
}

void uh_put_marks(uh_buffer *buffer, const uh_marks *marks, uint32_t unit_ns)
{
    buffer->failed |= marks->failed;
    uh_put_varint(buffer, unit_ns);
    int64_t previous_ns = 0;
    for (const uh_mark *mark = marks->of; mark < marks->of + marks->count; mark++) {
        uh_put_varint(buffer, mark->key);
        uh_put_varint(buffer, mark->count << FLAG_BITS | flags_of(mark));
        uh_put_varint(buffer, (uint64_t)(mark->start_ns - previous_ns) / unit_ns);
        previous_ns = mark->start_ns;
        if (mark->is_message) {
            uh_put_varint(buffer, (uint64_t)(mark->end_ns - mark->start_ns) / unit_ns);
            uh_put_span(buffer, mark->text);
        } else {
            put_samples(buffer, mark, unit_ns);
        }
    }
}

static int64_t take_within(uh_cursor *cursor, int64_t limit)
{
    int64_t number = uh_take_signed(cursor);
    cursor->failed |= number < -limit || number > limit;
    return cursor->failed ? 0 : number;
}

static void take_samples(uh_cursor *cursor, uh_mark *mark, uint64_t flags, uint32_t unit_ns,
                         int64_t limit_ns)
{
    uh_samples *s = &mark->samples;
    *s = lone_sample((uh_number){flags & LAST_IS_REAL, uh_take_signed(cursor)});
    mark->order = (uint32_t)uh_take_varint(cursor);
    if (mark->count == 1)
        return;
    mark->end_ns += uh_take_time(cursor, unit_ns, limit_ns - mark->start_ns);
    s->finite = mark->count - uh_take_varint(cursor);
    cursor->failed |= s->finite > mark->count;
    s->min = (uh_number){flags & MIN_IS_REAL, uh_take_signed(cursor)};
    s->max = (uh_number){flags & MAX_IS_REAL, uh_take_signed(cursor)};
    s->sum_of_integers = uh_take_signed(cursor);
    s->sum_wraps = take_within(cursor, MAX_MARK_NOTES);
    long double fraction = (long double)uh_take_signed(cursor);
    s->sum_of_reals = ldexpl(fraction, (int)take_within(cursor, MOST_EXPONENT) - SUM_BITS);
}

bool uh_take_marks(uh_marks *marks, const uh_block *block, uh_span column)
{
    uh_cursor cursor = uh_cursor_over(column);
    uint32_t unit_ns = uh_take_unit(&cursor);
    for (int64_t now = 0; uh_cursor_more(&cursor);) {
        uint64_t key = uh_take_varint(&cursor);
        uint64_t head = uh_take_varint(&cursor);
        now += uh_take_time(&cursor, unit_ns, block->end_ns - now);
        uh_mark mark = {(uint32_t)key, .is_message = key == 0, .count = head >> FLAG_BITS,
                        .start_ns = now, .end_ns = now};
        if (mark.is_message) {
            mark.is_bookmark = head & BOOKMARK;
            mark.end_ns += uh_take_time(&cursor, unit_ns, block->end_ns - now);
            mark.text = uh_text_cut(uh_take_span(&cursor), UH_MARK_TEXT);
        } else {
            take_samples(&cursor, &mark, head, unit_ns, block->end_ns);
        }
        if (cursor.failed || key > UH_MAX_ID || now < block->begin_ns || mark.count == 0 ||
            mark.count > MAX_MARK_NOTES)
            return false;
        uh_marks_add(marks, &mark);
    }
    return !cursor.failed;
}
