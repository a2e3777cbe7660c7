/* One Chrome event: finding its members, and reading their values. Any thread may call these. */
#ifndef UH_IMPORT_CHROME_EVENT_H
#define UH_IMPORT_CHROME_EVENT_H

#include "import/json.h"

typedef enum uh_member {
    UH_MEMBER_NAME,
    UH_MEMBER_PH,
    UH_MEMBER_TS,
    UH_MEMBER_PID,
    UH_MEMBER_TID,
    UH_MEMBER_DUR,
    UH_MEMBER_CAT,
    UH_MEMBER_ARGS,
    UH_MEMBER_ID,
    UH_MEMBER_MARK,
    UH_MEMBER_ID2,
    UH_MEMBER_SCOPE,
    UH_MEMBER_BINDING_POINT,
    UH_MEMBER_BIND_ID,
    UH_MEMBER_FLOW_IN,
    UH_MEMBER_FLOW_OUT,
    UH_MEMBER_OTHER,
} uh_member;

/* The tokens of the members, in the scanner's text. Those that the event lacks are empty. */
typedef struct uh_chrome_event {
    uh_span of[UH_MEMBER_OTHER + 1];
} uh_chrome_event;

/* Scans the object at `at`. Returns the position after it, or NULL as the scanner does. */
const uint8_t *uh_chrome_scan_event(uh_json *json, const uint8_t *at, uh_chrome_event *event);

/* The phase's letter; 0 if there is no phase, and '?' if it is not one letter. */
char uh_chrome_phase(uh_span token);

#define UH_NOT_A_TIME INT64_MIN

/* Converts microseconds, a number or a string that holds one, exactly and with halves rounded up.
 * Returns UH_NOT_A_TIME for any other token, and ±UH_MAX_TIME for all times that are so far out. */
int64_t uh_chrome_time(uh_span token);

/* Whether a text is a decimal number and nothing else. */
bool uh_chrome_is_number(const GString *text);

/* Whether a value is missing, null, false, zero or empty. */
bool uh_chrome_is_nothing(uh_span token);

/* Appends the text that an id of any type stands for. */
void uh_chrome_spell_id(uh_span token, GString *text);

/* The same for a name, which is empty if the value is nothing. */
void uh_chrome_spell_name(uh_span token, GString *text);

#endif
