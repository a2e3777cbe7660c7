/* Changing the settings of a running program: the options that do it, on the command line and over
 * HTTP, and the report of what the program then has. Any thread. */
#ifndef UH_QUERY_TUNING_H
#define UH_QUERY_TUNING_H

#include "format/settings.h"
#include "query/query.h"

/* The way to a program's settings. Zeroed, there is none. */
typedef struct uh_tuner {
    /* Sends records of settings, and adds all that the program then has to `settings`. */
    bool (*exchange)(void *context, uh_span changes, uh_settings *settings, GError **error);
    void *context;
} uh_tuner;

/* An option that changes a setting. */
typedef struct uh_knob {
    const char *name;
    const char *placeholder; /* NULL if it takes no value */
    const char *help;
    uh_setting_kind kind;
    int64_t value; /* that it gives a category */
} uh_knob;

enum {
    UH_KNOBS = 8
};

extern const uh_knob uh_knobs[UH_KNOBS];

/* Notes a change among `changes`, which start zeroed. */
bool uh_knob_turn(const uh_knob *knob, const char *value, uh_settings *changes, GError **error);

/* Describes the report of uh_tune. It is about no trace, so it has no `answer`. */
extern const uh_query uh_query_tuning;

/* Makes the changes, and reports on all settings. The caller frees the report; NULL on error. */
uh_report *uh_tune(uh_tuner tuner, const uh_settings *changes, GError **error);

#endif
