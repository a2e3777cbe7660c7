/* The framing of a trace file: its header, its blocks, their columns and their index entries.
 *
 * docs/format.md is the specification. These functions keep no state; any thread may call them. */
#ifndef UH_FORMAT_BLOCK_H
#define UH_FORMAT_BLOCK_H

#include "format/bytes.h"

#define UH_FILE_MAGIC "\x89UNHITCH\r\n\x1a\n"
#define UH_BLOCK_SYNC "\xb7UHB"
#define UH_MAX_TIME ((int64_t)1 << 62)

enum {
    UH_FORMAT_VERSION = 1, /* raised only by a change that older readers cannot skip */
    UH_FILE_MAGIC_SIZE = sizeof UH_FILE_MAGIC - 1,
    UH_FILE_HEADER_SIZE = UH_FILE_MAGIC_SIZE + 4,
    UH_BLOCK_SYNC_SIZE = sizeof UH_BLOCK_SYNC - 1,
    UH_BLOCK_HEADER_SIZE = 52,
    UH_END_BLOCK_SIZE = UH_BLOCK_HEADER_SIZE + 12,
    UH_MAX_PAYLOAD = 64 << 20, /* of a block, both as stored and unpacked */
    UH_MAX_DEPTH = 1000000,    /* zones open at once on a track */
    UH_MAX_BLOCK_ZONES = 4 * UH_MAX_DEPTH,
    UH_BLOCK_WEIGHT = 256, /* the work of reading an empty block, in zones */
    UH_MAX_UNIT_NS = 1000000000,
    UH_MAX_SCALE = 62, /* a cell of 1 << this nanoseconds holds all time */
};

typedef enum uh_block_kind {
    UH_BLOCK_DEFINITIONS = 1,
    UH_BLOCK_EVENTS = 2,
    UH_BLOCK_INDEX = 3,
    UH_BLOCK_END = 4,
    UH_BLOCK_FRAMES = 5,  /* a summary: the marked frames that end in some blocks of events */
    UH_BLOCK_SKETCH = 6,  /* a summary: all zones that end in them, from afar */
    UH_BLOCK_MARKS = 7,   /* a summary: their counters and messages, from afar */
    UH_BLOCK_BUNDLES = 8, /* a summary: the totals of their marked frames, by the hundred */
    UH_BLOCK_MEMORY = 9,  /* allocations, promotions and frees; `zones` counts them */
    UH_BLOCK_STACKS = 10, /* the records that those refer to */
} uh_block_kind;

typedef enum uh_column_id {
    UH_COLUMN_RECORDS, /* definitions, or the notes among events */
    UH_COLUMN_OPEN,    /* the unit of time, and the zones open at the block's beginning */
    UH_COLUMN_OPS,
    UH_COLUMN_BEGINS, /* time since the previous event, for begins and notes */
    UH_COLUMN_ENDS,   /* the same for ends, apart because they are spread differently */
    UH_COLUMN_LINK,   /* the offset of the latest index block before this block */
    UH_COLUMN_ENTRIES,
    UH_COLUMN_SUMMARY,
    UH_COLUMN_COUNT,
} uh_column_id;

typedef enum uh_codec {
    UH_CODEC_NONE,
    UH_CODEC_ZSTD,
} uh_codec;

/* An event in the ops column. A zone at site S begins with the op S + 1. */
enum {
    UH_OP_END = 0,
    UH_OP_NOTE = 1,
};

static inline uint32_t uh_op_begin(uint32_t site)
{
    return site + UH_OP_NOTE;
}

/* What a block's header says, and where it is. */
typedef struct uh_block {
    uint64_t offset;
    int64_t begin_ns;
    int64_t end_ns;
    uint32_t kind; /* uh_block_kind */
    uint32_t size; /* of the payload */
    uint32_t track;
    union {
        uint32_t zones;   /* that begin in a block of events, less the profiler's own */
        uint32_t covered; /* a summary is of this many blocks: its track's last ones before it */
    };
    union {
        uint32_t frames; /* among the zones */
        uint32_t scale;  /* of a sketch, or of marks */
    };
    uint32_t notes; /* the uh_note_bit of each kind that it holds */
} uh_block;

static inline bool uh_is_summary(const uh_block *block)
{
    return block->kind >= UH_BLOCK_FRAMES && block->kind <= UH_BLOCK_BUNDLES;
}

/* A payload, unpacked. Columns that it lacks are empty. */
typedef struct uh_columns {
    uh_span of[UH_COLUMN_COUNT];
} uh_columns;

/* One column, as stored. */
typedef struct uh_column {
    uint64_t id;
    uint64_t codec;
    uint64_t unpacked_size;
    uh_span stored;
} uh_column;

/* The offset just past a block. */
static inline uint64_t uh_block_end(const uh_block *block)
{
    return block->offset + UH_BLOCK_HEADER_SIZE + block->size;
}

/* Fills the header at `bytes`, which the block's payload must already follow. */
void uh_block_seal(uint8_t *bytes, const uh_block *block);

/* Decodes a header into all but `offset`. Returns false if it is not a sound one. */
bool uh_block_parse(const uint8_t *bytes, uh_block *block);

/* Whether the payload that follows a sound header matches its checksum. */
bool uh_block_intact(const uint8_t *bytes);

void uh_put_column(uh_buffer *buffer, const uh_column *column);
uh_column uh_take_column(uh_cursor *cursor);

/* The unit of time that a column starts with. An impossible one fails the cursor. */
static inline uint32_t uh_take_unit(uh_cursor *cursor)
{
    uint64_t unit_ns = uh_take_varint(cursor);
    cursor->failed |= unit_ns == 0 || unit_ns > UH_MAX_UNIT_NS;
    return cursor->failed ? 1 : (uint32_t)unit_ns;
}

/* A number of units, in nanoseconds. More than `most_ns` fails the cursor, and gives 0. */
static inline int64_t uh_take_time(uh_cursor *cursor, uint32_t unit_ns, int64_t most_ns)
{
    /* Only a huge number needs the division that guards against overflow. */
    uint64_t units = uh_take_varint(cursor);
    bool fits = units <= UINT32_MAX ? units * unit_ns <= (uint64_t)most_ns
                                    : units <= (uint64_t)most_ns / unit_ns;
    cursor->failed |= !fits;
    return fits ? (int64_t)(units * unit_ns) : 0;
}

/* A site whose definition is lost becomes 0. */
static inline uint32_t uh_known_site(uint64_t site, uint32_t site_count)
{
    return site <= site_count ? (uint32_t)site : 0;
}

/* An index entry, written as its difference from the entry before it; zeroes precede the first. */
void uh_put_entry(uh_buffer *buffer, const uh_block *previous, const uh_block *block);

/* Turns `block` from the previous entry into the next. Returns false at the end, or with the cursor
 * failed if the entry is malformed. */
bool uh_take_entry(uh_cursor *cursor, uh_block *block);

#endif
