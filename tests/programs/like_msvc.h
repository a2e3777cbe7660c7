/* Comes before each of the recorder's files, so that Clang takes the branches that are for MSVC and
 * refuses GNU C. The system's headers are mingw-w64's, which need GNU C, so they go first. */
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#if defined(WITH_WINDOWS_API)
#include <winsock2.h>

#include <intrin.h>
#include <psapi.h>
#include <tlhelp32.h>
#include <ws2tcpip.h>
#endif

#define __INTRIN_H /* Clang's own, which would clash */
#undef __GNUC__
#undef __clang__
#define _MSC_VER 1944

/* The macros in it that are not for MSVC name what is poisoned. */
#include <unhitch.h>

#pragma GCC poison __attribute__ __asm__ __extension__ __typeof__ __builtin_expect
