/* Talking to the person at the terminal: colour, messages and progress. */
#ifndef UH_CLI_TERMINAL_H
#define UH_CLI_TERMINAL_H

#include "export/spelling.h"

#include <stdio.h>

enum {
    UH_EXIT_FINE = 0,
    UH_EXIT_BAD_INPUT = 2
};

/* Whether output to this stream may move the cursor, and whether it may use colour. */
bool uh_is_capable_terminal(FILE *stream);
bool uh_has_colour(FILE *stream);

/* The columns that a printable text takes, and that its first character does. */
size_t uh_text_width(const char *text);
size_t uh_character_width(const char *text);

/* Prints "unhitch: " and a line of printable text on standard error. Main thread only. */
[[gnu::format(printf, 1, 2)]] void uh_say(const char *format, ...);

/* Says the error and frees it. Returns UH_EXIT_BAD_INPUT. */
int uh_fail(GError *error);

/* Names the work that uh_progress reports on, or with NULL ends it. Only while no other thread
 * runs. */
void uh_progress_title(const char *title);

/* Shows the share that is done, or only the time if it is negative, once the work has taken a
 * while and if standard error is a terminal. Any thread. */
void uh_progress(double done);

#endif
