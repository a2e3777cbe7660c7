/* The Windows API, and what all files for Windows add to it. Any thread. */
#ifndef UH_WRITER_SYSTEM_WINDOWS_H
#define UH_WRITER_SYSTEM_WINDOWS_H

#include "format/bytes.h"

#include <windows.h>

typedef void (*uh_any_function)(void);

/* Functions that some toolchains do not declare or cannot link to. */
typedef enum uh_system_call {
    UH_IS_SHUTTING_DOWN,
    UH_QUERY_VOLUME,
    UH_GET_THREAD_DESCRIPTION,
    UH_SET_THREAD_DESCRIPTION,
    UH_SYSTEM_CALLS
} uh_system_call;

/* Looks all of them up. It may take the loader lock, so it comes before any worker needs one. */
void uh_find_system_functions(void);

/* NULL if this Windows lacks it. */
uh_any_function uh_system_function(uh_system_call call);

/* Whether ExitProcess has killed all other threads. */
bool uh_is_shutting_down(void);

/* The errno value that is nearest to the thread's last error. */
int uh_last_errno(void);

/* Writes as much of a wide string as fits, in UTF-8, as a C string. Returns whether room is left.
 */
bool uh_narrow(const wchar_t *wide, char *text, size_t size);

#endif
