/* What recording needs to know of the machine. Each OS has a file for it. Any thread. */
#ifndef UH_DRAIN_HOST_H
#define UH_DRAIN_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int64_t uh_monotonic_ns(void);
int64_t uh_wall_ns(void);

/* The cycle counter, read after all earlier instructions; the OS clock where there is none. */
uint64_t uh_ordered_ticks(void);

/* These write a C string, which is empty if the name cannot be had. */
void uh_host_name(char *name, size_t size);
void uh_os_thread_name(int64_t pid, uint32_t thread, char *name, size_t size);

/* The start of a small file, likewise. */
void uh_read_text(const char *path, char *text, size_t size);

/* How many processes have a System V segment attached, or 0 if it is gone. */
uint64_t uh_segment_users(int segment);

#endif
