/* The notes that a Chrome event gives: a zone's arguments, a counter's values, an instant's text, a
 * flow's step.
 *
 * Each function appends encoded records, and fails as those of uh_names do. Notes belong to one
 * thread. */
#ifndef UH_IMPORT_CHROME_NOTES_H
#define UH_IMPORT_CHROME_NOTES_H

#include "import/chrome/names.h"

typedef struct uh_notes {
    uh_buffer records;

    /* Its own: room for decoding. */
    GString *key;
    GString *text;
} uh_notes;

void uh_notes_init(uh_notes *notes);
void uh_notes_free(uh_notes *notes);

bool uh_notes_add_budget(uh_notes *notes, const uh_chrome_event *event, GError **error);
bool uh_notes_add_arguments(uh_notes *notes, const uh_chrome_event *event, GError **error);
bool uh_notes_add_message(uh_notes *notes, const uh_chrome_event *event, GError **error);
bool uh_notes_add_counters(uh_notes *notes, const uh_chrome_event *event, uh_names *names,
                           GError **error);
bool uh_notes_add_flow(uh_notes *notes, const uh_chrome_event *event, uint64_t id,
                       uh_flow_phase phase, uh_names *names, GError **error);

/* The step, if any, that a zone's `bind_id` stands for. */
bool uh_notes_add_binding(uh_notes *notes, const uh_chrome_event *event, uh_names *names,
                          GError **error);

#endif
