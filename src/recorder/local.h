/* What each thread has of its own. */
#ifndef UH_RECORDER_LOCAL_H
#define UH_RECORDER_LOCAL_H

#include "unhitch.h"

/* One more state of a cursor: that of the recorder's own threads, which record nothing. */
enum {
    UH_CURSOR_MUTED = UH_CURSOR_BUSY + 1
};

/* Kept small: plugins that bring the recorder share some 1,600 bytes of this kind of storage. */
typedef struct uh_local {
    uh_thread_cursor cursor;
    struct uh_thread *thread; /* the rest, or NULL */
    const void *fiber;        /* that it runs, whether or not that is recorded */
    bool in_control;          /* it holds UH_LOCK_CONTROL */
} uh_local;

extern _Thread_local uh_local uh_local_ __attribute__((tls_model("initial-exec")));

static inline uh_local *uh_own_local(void)
{
    return &uh_local_;
}

/* The high half of a gate, which is the same on every thread. */
static inline uint32_t uh_local_offset(void)
{
#if defined(UH_INLINES_EVENTS)
    return (uint32_t)((uintptr_t)&uh_local_.cursor - (uintptr_t)uh_thread_pointer_());
#else
    return 0;
#endif
}

#endif
