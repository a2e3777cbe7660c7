/* The recorder's state in a process: its ring, who reads that, and the gates that follow from it.
 *
 * Any thread may call these, and none takes a lock, unless noted. The state changes seldom, so all
 * of it is sequentially consistent, which costs those who only read it nothing. */
#ifndef UH_RECORDER_PROCESS_H
#define UH_RECORDER_PROCESS_H

#include "recorder/os.h"

/* The low half of a gate. From the last on, it counts generations. */
enum {
    UH_GATE_CALL = 3, /* no cursor has this state, so every event goes to the library */
    UH_GATE_INLINE = 4,
};

typedef struct uh_process_state {
    atomic_bool decided;     /* the environment has been heeded, since the last fork */
    _Atomic(uh_ring *) ring; /* once there is one, it stays until the process forks */
    atomic_uint readers;     /* a bit for each */
    atomic_uint awaited;     /* those for whom threads wait when the ring is full */
    atomic_uint generation;
    atomic_uint opened_at; /* the generation of the last reader that found no other */
    atomic_bool uses_counter;
    _Atomic int64_t paused_ns; /* since when, or 0 */
} uh_process_state;

/* For reading. */
extern uh_process_state uh_process;

/* What drains are told of the process. Valid once there is a ring. */
const uh_ring_origin *uh_process_origin(void);

/* ---- Under UH_LOCK_CONTROL ---- */

/* Offers a ring to the collector. Returns false if it is refused. */
bool uh_process_join_collector(const char *address, bool waits);

/* Sees to it that there is a ring. Returns false if memory runs out. */
bool uh_process_need_ring(void);

void uh_process_set_decided(void);

/* Brings into memory all of the ring that a thread may touch, now or once there is one. */
void uh_process_prefault(void);

/* ---- Readers in the process ---- */

/* Returns false if all seats are taken. */
bool uh_process_seat(uh_seat *seat, bool awaited);
void uh_process_unseat(uh_seat seat);

/* Acts on what drains have written in the ring: that the collector is done, or the counter wrong.
 */
void uh_process_heed_ring(uh_ring *ring);

/* Finds out whether the collector has died, which takes a system call. */
void uh_process_check_collector(void);

/* ---- Pauses and settings ---- */

void uh_process_pause(void);

/* Returns when the pause began, or 0 if there was none. */
int64_t uh_process_resume(void);

/* Takes UH_LOCK_STATE. Returns false if there is no room. */
bool uh_process_change_setting(const struct uh_setting_record *record);

/* Counts something that happened at a site, for drains to tally. */
void uh_process_count_mishap(uh_ring *ring, uint32_t site, uh_tally_kind kind);

/* ---- Copies of the recorder, and the end ---- */

/* Keeps a gate up to date, until it is removed. Past 256 gates, one always calls the library. */
void uh_process_add_gate(uint64_t *gate);
void uh_process_remove_gate(uint64_t *gate);

/* In a forked child: lets go of the parent's ring, but for its settings. */
void uh_process_forked(void);

/* This copy's module is about to go for good, and must not leave its ring behind. */
void uh_process_unloading(void);

#endif
