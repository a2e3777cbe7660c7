/* A digest of the counters, messages and metadata in a frame.
 *
 * A digest is a GArray of uh_gist, which is filled and then finished. It holds no text, only hashes
 * and where each note is. On the thread of the lens. */
#ifndef UH_QUERY_SPIKES_DIGEST_H
#define UH_QUERY_SPIKES_DIGEST_H

#include "query/spikes/lens.h"

/* A note's number, which is NaN for a text, and where the note is. */
typedef struct uh_noted {
    double value;
    const uh_block *block;
    size_t index; /* among the notes of its walk */
} uh_noted;

/* All the notes of one subject and text, in a frame or in the pause after it. */
typedef struct uh_gist {
    uint64_t subject; /* a counter, a key on a timer, or a message but for its digits */
    uint64_t text;    /* of metadata; otherwise 0 */
    uh_noted low;
    uh_noted high;
    uint32_t timer; /* of the innermost zone */
    uh_record_kind kind;
    bool in_pause;
} uh_gist;

/* Widens the range of a gist to hold another. */
void uh_gist_widen(uh_gist *range, const uh_gist *other);

/* Orders gists by subject, and then by text. */
int uh_gist_order(const uh_gist *a, const uh_gist *b);

/* Whether a block has any such notes. */
bool uh_worth_digesting(const uh_block *block);

/* An empty digest, which the caller frees. */
GArray *uh_digest_new(void);

/* Adds a track's notes during a frame, and in the pause after it until `next_ns`. */
void uh_digest_notes(GArray *digest, uh_lens *lens, const uh_track *track, uh_window frame,
                     int64_t next_ns);
void uh_digest_finish(GArray *digest);

#endif
