/* An entry of the slow-tick log as text for people, and as events of a Chrome trace. Any thread. */
#ifndef UH_DRAIN_MONITOR_LOG_TEXT_H
#define UH_DRAIN_MONITOR_LOG_TEXT_H

#include "format/bytes.h"
#include "unhitch/figures.h"

/* Appends lines, in which no name can steer a terminal. */
void uh_put_log_text(uh_buffer *out, const uh_log_entry *entry);

/* Appends events, with commas between them. */
void uh_put_log_events(uh_buffer *out, const uh_log_entry *entry, int64_t pid);

#endif
