/* The ring: the memory that a recording process shares with its drains.
 *
 * It is a pool of blocks. A thread claims a free one, fills it with events, seals it and claims the
 * next. Each of the ring's readers is a drain, which reads blocks in each thread's order, and the
 * last to have read a block frees it. Beside the blocks is what must outlast them: the settings,
 * and the catalog of sites, which only grows.
 *
 * The program may write anything anywhere in it by mistake. So its shape is fixed here rather than
 * stored in it, and each word that steers the drain carries a check. Zeroed, it is ready. */
#ifndef UH_FORMAT_RING_H
#define UH_FORMAT_RING_H

#include "format/hash.h"
#include "format/settings.h"
#include "unhitch.h"

#include <stdatomic.h>

enum {
    UH_RING_VERSION = 7, /* raised by any change to this file, or to events in inline.h */

    /* A thread starts with a small block, so that thousands of quiet ones fit. */
    UH_SMALL_BLOCKS = 4096,
    UH_SMALL_BLOCK_WORDS = 256,
    UH_LARGE_BLOCKS = 512,
    UH_LARGE_BLOCK_WORDS = 4096,
    UH_RING_BLOCKS = UH_SMALL_BLOCKS + UH_LARGE_BLOCKS, /* the small ones come first */

    UH_CATALOG_WORDS = 2 << 20,
    UH_RING_SITES = 1 << 18,
    UH_RING_TEXT_MAX = 4095, /* bytes in any one text */
    UH_ENTRY_MAX = 4 * 4096, /* bytes in any payload */
    UH_BUILD_ID_SIZE = 129,  /* in hexadecimal, as a C string */
    UH_THREAD_NAME_MAX = UH_THREAD_NAME_SIZE - 1,
    UH_RING_SITE_BITS = UH_EVENT_TICK_SHIFT - UH_EVENT_KIND_BITS,
    UH_OVERFLOW_SITE = 1, /* stands for the sites that the catalog has no room for */
    /* For the kind of a site in the catalog. */
    UH_SITE_KEY = 64,         /* a kind that only rings have: the key of some metadata */
    UH_SITE_CHANGEABLE = 128, /* a flag: it may get another entry, with another name or place */

    UH_READERS = 8,
    UH_COLLECTOR_READER = 0,
    UH_MISHAP_SLOTS = 1024,

    UH_PATIENCE_NS = 1000000000, /* of a program, for a drain that shows no sign of life */
};

/* What a word holds to say yes. No stray write is likely to. */
#define UH_RING_YES UINT64_C(0xc105edc105edc105)

typedef struct uh_ring {
    _Atomic uint64_t closed;              /* yes once the collector wants no more */
    _Atomic uint64_t distrusted;          /* yes once a drain has found the cycle counter wrong */
    _Atomic uint64_t readers[UH_READERS]; /* yes for each that must have read a block */
    _Atomic uint64_t changes;             /* counts the new entries of changeable sites */
    _Atomic uint64_t paused_ns;           /* since when, on the monotonic clock, or 0 */
    _Atomic uint64_t paused_check;        /* the same, exclusive-ored with yes */

    /* Changes when a drain frees blocks, or is on its way to. */
    _Alignas(64) _Atomic uint64_t progress;

    /* Events that were ever dropped: for want of a block, and for coming while their thread's
     * cursor was busy. */
    _Alignas(64) _Atomic uint64_t homeless;
    _Atomic uint64_t intruding;
    _Atomic uint64_t mishaps[UH_MISHAP_SLOTS]; /* a hash table of their sites */

    uh_settings settings;

    _Alignas(64) _Atomic uint64_t owners[UH_RING_BLOCKS]; /* 0 for a free block */

    _Atomic uint64_t passes[UH_RING_BLOCKS]; /* see uh_pass_word */

    /* By site: one more than the word at which its entry in the catalog starts, or 0. */
    _Atomic uint32_t entries[UH_RING_SITES];

    /* Entries: a uh_payload_head, then a record in whole words. */
    _Alignas(4096) uint64_t catalog[UH_CATALOG_WORDS];
    uint64_t small[UH_SMALL_BLOCKS][UH_SMALL_BLOCK_WORDS];
    uint64_t large[UH_LARGE_BLOCKS][UH_LARGE_BLOCK_WORDS];
} uh_ring;

/* Acquire: a reader that is seen to have left has finished reading. */
static inline bool uh_says_yes(const _Atomic uint64_t *word)
{
    return atomic_load_explicit(word, memory_order_acquire) == UH_RING_YES;
}

/* Relaxed: no data goes with the word. */
static inline void uh_say_yes(_Atomic uint64_t *word)
{
    atomic_store_explicit(word, UH_RING_YES, memory_order_relaxed);
}

/* A word of the ring that is also read or written plainly, at other times. */
static inline _Atomic uint64_t *uh_shared(const uint64_t *word)
{
    return (_Atomic uint64_t *)word;
}

/* A mishap is a count, under a site and a tally's kind. A slot keeps those two for good. */
enum {
    UH_MISHAP_COUNT_BITS = 40,
    UH_MISHAP_KIND_BITS = 6,
};

_Static_assert(UH_RING_SITES <= 1 << (64 - UH_MISHAP_COUNT_BITS - UH_MISHAP_KIND_BITS),
               "every site fits in a mishap");

/* What the drain is told about a ring, outside it. */
typedef struct uh_ring_origin {
    int64_t pid;
    uint8_t uses_counter; /* until that is distrusted */
    char build_id[UH_BUILD_ID_SIZE];
    char executable[UH_RING_TEXT_MAX + 1];
} uh_ring_origin;

/* ---- Who owns a block ---- */

typedef enum uh_block_state {
    UH_BLOCK_CLAIMED = 1, /* its header is being written */
    UH_BLOCK_OPEN = 2,
    UH_BLOCK_SEALED = 3,
} uh_block_state;

enum {
    UH_THREAD_SERIAL_BITS = 28
};

typedef struct uh_owner {
    uint32_t thread;   /* a serial number within the process */
    uint16_t sequence; /* of the block among the thread's */
    uint8_t state;     /* uh_block_state */
} uh_owner;

/* Tells this use of a block from all others. */
static inline uint32_t uh_stamp(uh_owner owner, size_t block)
{
    uint64_t key = (uint64_t)block << 44 | (uint64_t)owner.thread << 16 | owner.sequence;
    key = (key + 1) * UH_GOLDEN_RATIO;
    return (uint32_t)(((key ^ key >> 32) * 0xc2b2ae3d27d4eb4fU) >> 32);
}

static inline uint64_t uh_owner_word(uh_owner owner, size_t block)
{
    return (uint64_t)uh_stamp(owner, block) << 46 | (uint64_t)owner.thread << 18 |
           (uint64_t)owner.sequence << 2 | owner.state;
}

/* Returns false if no thread would have written this word. */
static inline bool uh_owner_parse(uint64_t word, size_t block, uh_owner *owner)
{
    *owner = (uh_owner){(uint32_t)(word >> 18) & ((1U << UH_THREAD_SERIAL_BITS) - 1),
                        (uint16_t)(word >> 2), word & 3};
    return owner->state != 0 && uh_owner_word(*owner, block) == word;
}

/* ---- Which readers a block is for ----
 *
 * Each reader that joins begins a generation, and every thread then leaves its block for a new one.
 * A reader reads the blocks of its generation and later. Older ones may be freed under it by those
 * who did not know of it yet, so it only passes them. */

enum {
    UH_GENERATION_MASK = (1 << (32 - UH_READERS)) - 1
};

/* The low bits are left for the readers: each sets its own when it has passed the block. */
static inline uint64_t uh_pass_word(uint32_t stamp, uint32_t generation)
{
    return (uint64_t)stamp << 32 | (generation & UH_GENERATION_MASK) << UH_READERS;
}

/* A reader's place at a ring. Zeroed, it is the collector's. */
typedef struct uh_seat {
    uint32_t reader;
    uint32_t generation; /* the first that it reads */
    bool late;           /* the program may have begun zones before */
} uh_seat;

/* ---- Inside a block: the commit word, a header, then events ---- */

typedef struct uh_ring_header {
    uint64_t base;    /* ticks */
    uint64_t stalled; /* the ticks at which the thread began to wait or to drop, or 0 */
    uint64_t lost;    /* events that it dropped since then */
    uint32_t os_id;
    uint32_t earlier_generation; /* of the thread's block before this, or 0 */
    uint32_t forked; /* the thread came out of a fork, so zones may end that never began here */
    uint32_t uses_counter; /* ticks are the cycle counter's, not nanoseconds of the OS clock */
    uint64_t check;
} uh_ring_header;

enum {
    UH_FIRST_EVENT = 1 + sizeof(uh_ring_header) / sizeof(uint64_t)
};

static inline uint64_t uh_header_check(const uh_ring_header *header, uint32_t stamp)
{
    return uh_hash((uh_span){(const uint8_t *)header, offsetof(uh_ring_header, check)}) ^ stamp;
}

static inline uint64_t *uh_ring_block(uh_ring *ring, size_t block)
{
    return block < UH_SMALL_BLOCKS ? ring->small[block] : ring->large[block - UH_SMALL_BLOCKS];
}

static inline uint32_t uh_ring_block_words(size_t block)
{
    return block < UH_SMALL_BLOCKS ? UH_SMALL_BLOCK_WORDS : UH_LARGE_BLOCK_WORDS;
}

/* The kinds of events beyond those of uh_edge_kind. A hidden zone is one that the program does not
 * want recorded. It is in the ring only so that its end does not end another. */
enum {
    UH_EVENT_HIDDEN_BEGIN = 5,
    UH_EVENT_HIDDEN_NEXT = 6,
    UH_EVENT_LONG = 7, /* a uh_payload_head and a payload follow */
};

static inline uint64_t uh_event_ticks(uint64_t word)
{
    return word >> UH_EVENT_TICK_SHIFT;
}

static inline uint32_t uh_event_site(uint64_t word)
{
    return (uint32_t)word >> UH_EVENT_KIND_BITS & ((1U << UH_RING_SITE_BITS) - 1);
}

static inline uint32_t uh_event_kind(uint64_t word)
{
    return word & ((1U << UH_EVENT_KIND_BITS) - 1);
}

typedef enum uh_payload_type {
    UH_PAYLOAD_RECORD = 1, /* only in the catalog */

    /* These belong to the thread's track or, while it runs a fiber, to that one's. */
    UH_PAYLOAD_FRAME,       /* a double: the budget in milliseconds */
    UH_PAYLOAD_MARK,        /* the same */
    UH_PAYLOAD_HIDDEN_MARK, /* the same */
    UH_PAYLOAD_COUNTER,     /* a double */
    UH_PAYLOAD_FLOW,        /* a uh_crossing, with a uh_flow_phase */
    UH_PAYLOAD_INTEGER,     /* an int64_t; the site of this and the next two is a key */
    UH_PAYLOAD_REAL,        /* a double */
    UH_PAYLOAD_TEXT,        /* text */

    /* These are words, and their site is a key: the name of a heap. */
    UH_PAYLOAD_ALLOCATION, /* as below */
    UH_PAYLOAD_FREE,       /* an address */
    UH_PAYLOAD_PROMOTION,  /* an address, the new one, and the id of the new heap's site */

    UH_PAYLOAD_MESSAGE,  /* text; this and the next have no site */
    UH_PAYLOAD_BOOKMARK, /* text */

    /* These do not. */
    UH_PAYLOAD_ASYNC_BEGIN, /* a uh_crossing, with whether it is hidden */
    UH_PAYLOAD_ASYNC_END,   /* the same */
    UH_PAYLOAD_SWITCH,      /* the same, to a fiber or, for 0, from it; a site is its name */
    UH_PAYLOAD_ABANDON,     /* the same; this and the rest have no site */
    UH_PAYLOAD_LABEL,       /* a key, a zero byte and a value */
    UH_PAYLOAD_RESUME,      /* an int64_t: when the pause began, on the monotonic clock */
    UH_PAYLOAD_NAME,        /* text; this and the rest are about the thread itself */
    UH_PAYLOAD_OS_NAME,     /* text */
    UH_PAYLOAD_EXIT,        /* nothing */
} uh_payload_type;

/* The words of an allocation, which may end after any but the first. */
enum {
    UH_WORD_ADDRESS,
    UH_WORD_SIZE,
    UH_WORD_SAMPLES, /* under the bytes that each stands for */
    UH_WORD_STACK,   /* a hash of its places, not 0 */
    UH_WORD_PLACES,  /* innermost first; left out if the track has had them before */
};

/* A place is an address within a call, as its module's file has it, under the id of a site whose
 * name is the module's build id or its file's stamp, a space and its path. So it means the same
 * whenever it is read, whatever has been unloaded since. The first two have no module. */
enum {
    UH_PLACE_UNKNOWN,
    UH_PLACE_DEEPER, /* stands for the outer calls of a stack that is too deep */
    UH_PLACE_OFFSET_BITS = 40,
};

static inline uint64_t uh_place(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << UH_PLACE_OFFSET_BITS | offset;
}

/* The payload of work that crosses threads. */
typedef struct uh_crossing {
    uint64_t id;
    uint64_t detail;
} uh_crossing;

static inline bool uh_payload_is_a_tracks(uh_payload_type type)
{
    return type < UH_PAYLOAD_ASYNC_BEGIN;
}

static inline bool uh_payload_has_key(uh_payload_type type)
{
    return type >= UH_PAYLOAD_INTEGER && type <= UH_PAYLOAD_TEXT;
}

static inline bool uh_payload_is_memory(uh_payload_type type)
{
    return type >= UH_PAYLOAD_ALLOCATION && type <= UH_PAYLOAD_PROMOTION;
}

enum {
    UH_SHORT_WORDS = 4
};

/* Most payloads are a few whole words, which are copied and checked without a call. */
static inline bool uh_payload_is_short(size_t size)
{
    return size % sizeof(uint64_t) == 0 && size <= UH_SHORT_WORDS * sizeof(uint64_t);
}

static inline uint64_t uh_payload_head(uh_payload_type type, uh_span payload)
{
    uint64_t check = type;
    if (!uh_payload_is_short(payload.size)) {
        check += uh_hash(payload);
    } else {
        for (size_t at = 0; at < payload.size; at += sizeof check) {
            uint64_t word;
            memcpy(&word, payload.data + at, sizeof word);
            check = (check << 23 | check >> 41) + word;
        }
    }
    return uh_mix(check) >> 32 << 32 | payload.size << 8 | type;
}

static inline size_t uh_payload_size(uint64_t head)
{
    return (uint32_t)head >> 8;
}

static inline size_t uh_words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* ---- Meeting the collector ----
 *
 * UNHITCH_COLLECTOR holds a token followed by the name of an abstract datagram socket. A process
 * sends a uh_hello there, and gets a uh_answer. Nothing is inherited but the environment and
 * nothing stays open, so closing descriptors does no harm.
 *
 * The ring is a System V segment. Unlike a file, that needs no room in /dev/shm, is not subject to
 * a limit on file size, and cannot be truncated under the collector; and its count of attachments
 * tells each side when the other is gone, by exit or by exec. */

#define UH_COLLECTOR_VARIABLE "UNHITCH_COLLECTOR"

/* For the interposer: the mean bytes between samples, 0 for every call, or else the word below for
 * every call without its stack. */
#define UH_MEMORY_VARIABLE "UNHITCH_MEMORY"
#define UH_MEMORY_ZONES "zones"

enum {
    UH_TOKEN_SIZE = 36
};

typedef struct uh_hello {
    char token[UH_TOKEN_SIZE]; /* these two fields stay first in every version */
    uint32_t version;
    int32_t segment;
    uh_ring_origin origin;
} uh_hello;

typedef struct uh_answer {
    int32_t taken; /* 1 if the ring is */

    /* An empty segment, which the process attaches and its forked children inherit. By its count
     * the collector knows of a daemon that has the recorder but has had no event yet. */
    int32_t roll;
} uh_answer;

#endif
