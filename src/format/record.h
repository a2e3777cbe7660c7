/* Records: everything in a trace that is not the edge of a zone.
 *
 * Definitions hold for the whole trace. Notes lie among a track's events, have a time, and belong
 * to the innermost open zone. docs/format.md gives the meaning of each field. The numbers of all
 * enumerations here are stored in files: add to them, never change them. */
#ifndef UH_FORMAT_RECORD_H
#define UH_FORMAT_RECORD_H

#include "format/text.h"

enum {
    UH_MAX_TEXT = 1 << 20, /* bytes in one text field */
    UH_MAX_ID = 1 << 24,   /* of a site, track or process; ids count up from 1 */
};

/* A label whose key starts with this tells what is wrong with the file that a trace was made from.
 */
#define UH_FLAW "flaw in "

typedef enum uh_record_kind {
    UH_RECORD_TRACE = 1,
    UH_RECORD_PROCESS = 2,
    UH_RECORD_TRACK = 3,
    UH_RECORD_SITE = 4,
    UH_RECORD_LABEL = 5,
    UH_RECORD_GAP = 6,
    UH_RECORD_TALLY = 7,
    UH_RECORD_FINISH = 8,
    UH_RECORD_SETTING = 9,
    UH_RECORD_GREETING = 10, /* only on a socket */
    UH_RECORD_HEAP = 11,

    /* These three are in blocks of stacks, which only a reader of memory needs. */
    UH_RECORD_FRAME = 12,
    UH_RECORD_NODE = 13,
    UH_RECORD_ORIGIN = 14,

    UH_NOTE_COUNTER = 32,
    UH_NOTE_ARGUMENT = 33,
    UH_NOTE_MESSAGE = 34,
    UH_NOTE_BUDGET = 35,
    UH_NOTE_UNFINISHED = 36, /* the zone's true end is unknown, and no earlier than its edge */
    UH_NOTE_BOOKMARK = 37,   /* has the fields of a message */
    UH_NOTE_FLOW = 38,
    UH_NOTE_ALLOCATED = 39,
} uh_record_kind;

/* For a set of the kinds of notes. */
static inline uint32_t uh_note_bit(uh_record_kind kind)
{
    return 1U << kind % 32;
}

typedef enum uh_track_kind {
    UH_TRACK_THREAD,
    UH_TRACK_FIBER,
    UH_TRACK_GPU,
    UH_TRACK_ASYNC,
    UH_TRACK_MEMORY, /* has no zones: a process's blocks of memory, and counters of live bytes */
} uh_track_kind;

typedef enum uh_site_kind {
    UH_SITE_ZONE,
    UH_SITE_FRAME,
    UH_SITE_COUNTER,
    UH_SITE_END,      /* a UH_END, which only tallies name */
    UH_SITE_PROFILER, /* zones that are the profiler's own time, not the program's */
    UH_SITE_SWITCH,   /* zones in which a thread runs a fiber, or a fiber is suspended */
    UH_SITE_FLOW,
    UH_SITE_KINDS,
} uh_site_kind;

/* Zones of these kinds are in no statistics. They are there to keep time that a track did not spend
 * on its own code out of their parents' exclusive time. */
static inline bool uh_is_interlude(uh_site_kind kind)
{
    return kind == UH_SITE_PROFILER || kind == UH_SITE_SWITCH;
}

typedef enum uh_gap_reason {
    UH_GAP_DROPPED,   /* the ring was full */
    UH_GAP_SCRIBBLED, /* the program wrote over the ring */
    UH_GAP_DAMAGED,   /* a block of the file could not be read */
    UH_GAP_PAUSED,    /* the program asked for it, so nothing is lost */
    UH_GAP_CLOCK,     /* the events had impossible times */
    UH_GAP_REASONS,
} uh_gap_reason;

typedef enum uh_tally_kind {
    UH_TALLY_STRAY_END,         /* an end that matched no open zone */
    UH_TALLY_MISSING_END,       /* a zone that was still open when its parent's scope ended */
    UH_TALLY_TOO_DEEP,          /* a zone past the limit of nesting */
    UH_TALLY_CLOCK_REVERSE,     /* a time before the one that preceded it */
    UH_TALLY_BAD_EVENT,         /* an imported event without a usable time or duration */
    UH_TALLY_NOT_IMPORTED,      /* a sound event of a kind that the importer does not take */
    UH_TALLY_WAIT,              /* nanoseconds that threads waited for room in the ring */
    UH_TALLY_DROPPED,           /* an event that a gap counts too; this tells its site */
    UH_TALLY_UNSEEN_BEGIN,      /* an end whose zone may have begun before the trace, or in a gap */
    UH_TALLY_NAMELESS,          /* a name that the process had no room for */
    UH_TALLY_TOO_MANY_OPEN,     /* an event of a fiber or an async span, past the limit on those */
    UH_TALLY_CLOCK_CHANGE,      /* a process that gave up the cycle counter for the OS clock */
    UH_TALLY_STRAY_FREE,        /* a free or promotion of what was not allocated */
    UH_TALLY_UNSEEN_ALLOCATION, /* the same, if it may have been before the trace, or in a gap */
    UH_TALLY_MISSING_FREE,      /* an allocation at an address that was still in use */
    UH_TALLY_KINDS,
} uh_tally_kind;

typedef enum uh_setting_kind {
    UH_SETTING_HIDDEN = 1,      /* by a category's name: 1 while it is switched off */
    UH_SETTING_BUDGET,          /* by a frame's name: nanoseconds */
    UH_SETTING_LOG_OVER_BUDGET, /* 0 or 1 */
    UH_SETTING_LOG_EVERY,       /* frames */
    UH_SETTING_LOG_INTERVAL,    /* nanoseconds */
    UH_SETTING_MIN_DURATION,    /* nanoseconds */
    UH_SETTING_LOG_REQUEST,     /* when the last was made: microseconds on the monotonic clock */
    UH_SETTING_KINDS,
} uh_setting_kind;

typedef enum uh_flow_phase {
    UH_FLOW_BEGINS,
    UH_FLOW_STEPS,
    UH_FLOW_ENDS,
} uh_flow_phase;

typedef enum uh_value_type {
    UH_VALUE_INTEGER,
    UH_VALUE_REAL, /* `number` holds the bits of a double */
    UH_VALUE_TEXT,
    UH_VALUE_JSON, /* `text` holds any other JSON value, as it was written */
} uh_value_type;

/* The numbers of a record are all int64_t, and its texts all spans, so that one table-driven coder
 * serves every kind. */
typedef struct uh_record {
    uh_record_kind kind;
    union {
        struct uh_trace_record {
            int64_t wall_ns;      /* time 0 since the Unix epoch; 0 if unknown */
            int64_t monotonic_ns; /* time 0 on CLOCK_MONOTONIC, or on an imported file's clock */
            uh_span host;
            uh_span source;
        } trace;
        struct uh_process_record {
            int64_t id;
            uh_span os_id;
            uh_span name; /* the executable's path, if it was recorded */
            uh_span build_id;
            uh_span clock;
        } process;
        struct uh_track_record {
            int64_t id;
            int64_t process;
            int64_t kind;    /* uh_track_kind */
            int64_t lane_of; /* the earlier track whose overlapping zones these are, or 0 */
            uh_span os_id;
            uh_span name;
        } track;
        struct uh_site_record {
            int64_t id;
            int64_t kind; /* uh_site_kind */
            int64_t line;
            uh_span name;
            uh_span file;
            uh_span category;
        } site;
        struct uh_label_record {
            uh_span key;
            uh_span value;
        } label;
        struct uh_gap_record {
            int64_t track;  /* 0 if unknown */
            int64_t reason; /* uh_gap_reason */
            int64_t begin_ns;
            int64_t end_ns;
            int64_t events; /* at least this many were lost */
        } gap;
        struct uh_tally_record {
            int64_t kind; /* uh_tally_kind */
            int64_t site; /* 0 if none applies */
            int64_t amount;
        } tally;
        struct uh_finish_record {
            int64_t complete; /* 0 if the source itself was cut short */
            int64_t end_ns;
            int64_t signal; /* that killed the program, or 0 */
        } finish;
        struct uh_setting_record {
            int64_t kind;  /* uh_setting_kind */
            int64_t value; /* or -1 for the default */
            uh_span name;
            int64_t process;
            int64_t time_ns; /* by when it had changed */
        } setting;
        struct uh_greeting_record {
            int64_t version;
            int64_t wants_trace;
            uh_span text; /* the token or, in reply, why the peer is refused */
        } greeting;
        struct uh_heap_record {
            int64_t id;
            int64_t process;
            uh_span name;
            int64_t sample_bytes; /* the bits of a double: what one sample stands for */
            int64_t header_bytes; /* that were sampled with each block, beside its size */
        } heap;
        struct uh_frame_record { /* a location has several if it is inlined, outermost first */
            int64_t location;
            int64_t line;
            uh_span function;
            uh_span file;
            uh_span module;
        } frame;
        struct uh_node_record { /* a stack: its parent, with one more location or zone */
            int64_t id;
            int64_t parent; /* or 0 */
            int64_t location;
            int64_t site;        /* if `location` is 0 */
            uh_span descendants; /* a varint location for each further node, child of the last */
        } node;
        struct uh_origin_record { /* where allocations come from; all but the first two may be 0 */
            int64_t id;
            int64_t heap;
            int64_t track;
            int64_t stack; /* a node of locations */
            int64_t zones; /* a node of sites */
        } origin;

        struct uh_counter_note {
            int64_t site;
            int64_t type; /* UH_VALUE_INTEGER or UH_VALUE_REAL */
            int64_t number;
        } counter;
        struct uh_argument_note {
            uh_span key;
            int64_t type; /* uh_value_type */
            int64_t number;
            uh_span text;
        } argument;
        struct uh_message_note {
            uh_span text;
        } message;
        struct uh_budget_note {
            int64_t ns;
        } budget;
        struct uh_flow_note {
            int64_t site;
            int64_t id;
            int64_t phase; /* uh_flow_phase */
        } flow;
        struct uh_allocated_note { /* by the innermost zone itself, since the track's last event */
            int64_t heap;
            int64_t count; /* this and the next are estimates if the heap is sampled */
            int64_t bytes;
        } allocated;
    };
} uh_record;

/* A counter note, which holds whole numbers as integers because those pack better. */
uh_record uh_counter_note(uint32_t site, double value);

/* The number in a note whose type is UH_VALUE_INTEGER or UH_VALUE_REAL. On x86-64 and arm64, a long
 * double holds either kind exactly. */
static inline long double uh_number_in(int64_t type, int64_t number)
{
    double real;
    memcpy(&real, &number, sizeof real);
    return type == UH_VALUE_REAL ? (long double)real : (long double)number;
}

/* The most bytes that uh_record_store writes for this record. */
size_t uh_record_bound(const uh_record *record);

/* Encodes a record without allocating, and returns the position after it. Texts are cut to
 * UH_MAX_TEXT bytes. */
uint8_t *uh_record_store(uint8_t *at, const uh_record *record);

void uh_put_record(uh_buffer *buffer, const uh_record *record);

/* Decodes the next record, whose texts stay the cursor's. One of an unknown kind has no fields.
 * Returns false at the end, or with the cursor failed if the record is malformed. */
bool uh_take_record(uh_cursor *cursor, uh_record *record);

#endif
