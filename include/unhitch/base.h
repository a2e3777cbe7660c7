/* What the other headers of unhitch share. Programs include unhitch.h. */
#ifndef UNHITCH_BASE_H
#define UNHITCH_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On Windows, a program that links to the DLL defines UNHITCH_DLL. Its CMake target does so. */
#if defined(_WIN32) && defined(UNHITCH_MAKING_DLL)
#define UH_API __declspec(dllexport)
#elif defined(_WIN32) && defined(UNHITCH_DLL)
#define UH_API __declspec(dllimport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define UH_API __attribute__((visibility("default")))
#else
#define UH_API
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define UH_FORMATS_(text, first) __attribute__((format(printf, text, first)))
#else
#define UH_FORMATS_(text, first)
#endif

#ifdef __cplusplus
#define UH_CAST_(type, value) static_cast<type>(value)
#else
#define UH_CAST_(type, value) ((type)(value))
#endif

/* As a size: the text ends at its first zero. */
#define UH_TO_NUL SIZE_MAX

/* A place in the source. A macro's has static storage, and its last three fields start as 0. */
typedef struct uh_site {
    const char *name;
    const char *file;
    const char *category;
    uint32_t line;
    uint32_t id;
    uint32_t setting; /* where the switch of its category is, or the budget of its frames */
    uint32_t flags;
} uh_site;

/* The number in this name changes with any struct in these headers, and with the inlined path.
 * Whatever depends on those reads it, so a header and a library that disagree do not link. */
#define uh_gate_ uh_gate_of_header_version_1_
#if defined(__GNUC__) /* atomically, as a peer that joins changes it */
#define UH_LINKED_                                                                                 \
    ((void)__atomic_load_n(UH_CAST_(const volatile uint64_t *, &uh_gate_), __ATOMIC_RELAXED))
#else
#define UH_LINKED_ ((void)*UH_CAST_(const volatile char *, UH_CAST_(const void *, &uh_gate_)))
#endif

#ifndef UNHITCH_DISABLE
#ifdef __cplusplus
extern "C" {
#endif

/* Zero while nothing is recorded. Otherwise its low half is the state of a cursor that may inline
 * events, and its high half the distance from any thread's pointer to its cursor. */
UH_API extern uint64_t uh_gate_;

#ifdef __cplusplus
}
#endif
#endif
#endif
