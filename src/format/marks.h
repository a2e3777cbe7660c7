/* Marks: counters and messages as they look from afar.
 *
 * Time is cut into cells, as for a sketch. One counter's samples in a cell are one mark, and so are
 * all messages in it. So marks come out the same whether they are made from notes or from finer
 * marks. One thread at a time. */
#ifndef UH_FORMAT_MARKS_H
#define UH_FORMAT_MARKS_H

#include "format/block.h"
#include "format/record.h"

/* The notes that make marks, as a set of uh_note_bit. */
#define UH_MARKED_NOTES                                                                            \
    (uh_note_bit(UH_NOTE_COUNTER) | uh_note_bit(UH_NOTE_MESSAGE) | uh_note_bit(UH_NOTE_BOOKMARK))

enum {
    UH_MARK_TEXT = 256 /* the most bytes that a mark has of a message */
};

typedef struct uh_number {
    bool is_real;
    int64_t bits; /* the integer, or the bits of the double */
} uh_number;

/* NaN and the infinities may be `last`, but are in nothing else here. */
typedef struct uh_samples {
    uh_number last;
    uint64_t finite;
    uh_number min;
    uh_number max;
    int64_t sum_of_integers; /* wrapped around */
    int64_t sum_wraps;       /* times 2^64, what that lacks */
    long double sum_of_reals;
} uh_samples;

/* Zeroed, it is empty. Messages are represented by the last bookmark or, with none, by the last. */
typedef struct uh_mark {
    uint32_t key; /* as a file has it: the counter's site, or 0 for messages */
    bool is_message;
    bool is_bookmark;
    uint64_t count;
    int64_t start_ns; /* of the first note */
    int64_t end_ns;   /* of the last sample, or of the message that represents the others */
    uint64_t order;   /* of marks that end at the same time, the higher is the later */
    union {
        uh_samples samples;
        uh_span text;
    };
} uh_mark;

/* The mark of one note, whose text it borrows. Returns false if such a note makes none. */
bool uh_mark_of_note(const uh_record *note, int64_t time_ns, uh_mark *mark);

/* Adds to a mark another of the same counter, or of messages. Returns whether the other is the
 * later one, which with nothing else to go by it is. The mark's text stays as it is. */
bool uh_join_marks(uh_mark *mark, const uh_mark *other);

/* A mark for each key and cell. With `scale` set and the rest zeroed, it is ready. */
typedef struct uh_marks {
    unsigned scale; /* a cell is 1 << scale nanoseconds wide */
    uh_mark *of;    /* in the order in which they were begun; their texts are copies */
    size_t count;
    size_t message_count; /* among them */
    bool failed;          /* memory ran out, and marks are missing */

    size_t capacity;
    uint32_t *slots; /* a hash table of their places, from 1 */
    size_t slot_count;
} uh_marks;

/* Adds a mark of this scale or a finer one. */
void uh_marks_add(uh_marks *marks, const uh_mark *mark);

/* Redraws them with cells twice as wide. */
void uh_marks_coarsen(uh_marks *marks);

/* Frees the memory, and leaves them empty and ready. */
void uh_marks_clear(uh_marks *marks);

/* Stores one track's marks, which were added in order of time, at multiples of `unit_ns`. */
void uh_put_marks(uh_buffer *buffer, const uh_marks *marks, uint32_t unit_ns);

/* Adds what a block of this scale or a finer one stores. Returns false, having added a part, if the
 * column is malformed. */
bool uh_take_marks(uh_marks *marks, const uh_block *block, uh_span column);

#endif
