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
    bool has_exited;          /* as far as the recorder was told; libc may yet free something */
    bool in_control;          /* it holds UH_LOCK_CONTROL */
} uh_local;

/* Declares or defines the variable, which is only reached through the function below. */
#if !defined(_WIN32)
#define UH_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#elif defined(_MSC_VER)
#define UH_THREAD_LOCAL __declspec(thread)
#elif defined(__clang__)
#define UH_THREAD_LOCAL _Thread_local
#else
/* GCC would emulate it, with a call for each use and a malloc on each thread. What is in this
 * section, Windows copies for each thread. */
#define UH_THREAD_LOCAL __attribute__((section(".tls$U")))
#define UH_LOCAL_IS_TEMPLATE 1
#endif

extern UH_THREAD_LOCAL uh_local uh_local_;

static inline uh_local *uh_own_local(void)
{
#if defined(UH_LOCAL_IS_TEMPLATE)
    /* The thread's environment block has a copy for each module, by the index that it was given. */
    extern unsigned long _tls_index;
    char **copies;
    uintptr_t offset;
    __asm__ __volatile__("movq %%gs:0x58, %0" : "=r"(copies));
    __asm__("movl $uh_local_@secrel32, %k0" : "=r"(offset) : "m"(uh_local_));
    return (uh_local *)(void *)(copies[_tls_index] + offset);
#else
    return &uh_local_;
#endif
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
