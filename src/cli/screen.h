/* The whole terminal, for a command that draws on it and takes keys. It is given back as it was,
 * also when the process is suspended or dies of a signal. Once in a process; main thread only. */
#ifndef UH_CLI_SCREEN_H
#define UH_CLI_SCREEN_H

#include <glib.h>

/* Besides these, a key is its byte. */
enum {
    UH_KEY_NONE = 256,
    UH_KEY_UP,
    UH_KEY_DOWN,
    UH_KEY_REDRAW, /* the terminal has a new size, or is ours again */
    UH_KEY_STOP,   /* a signal asks to stop, or the terminal is gone */
};

typedef struct uh_screen_size {
    size_t columns;
    size_t lines;
} uh_screen_size;

void uh_screen_open(void);
void uh_screen_close(void);

uh_screen_size uh_screen_measure(void);

/* Replaces what is shown by lines that fit, each ended by a newline. */
void uh_screen_show(const char *lines);

/* Waits for a key, or until `fd` can be read, which it says in `*readable`. `fd` may be -1. */
int uh_screen_await(int fd, int timeout_ms, bool *readable);

#endif
