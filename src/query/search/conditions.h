/* What --match and --where ask for. Once made, these may be tested by any thread. */
#ifndef UH_QUERY_SEARCH_CONDITIONS_H
#define UH_QUERY_SEARCH_CONDITIONS_H

#include "query/search/arguments.h"

/* A regular expression that the user gave to `option`. The caller frees it. */
GRegex *uh_pattern_new(const char *option, const char *text, GError **error);

/* Whether it matches anywhere in some bytes, which need not be valid UTF-8. */
bool uh_pattern_matches(const GRegex *pattern, uh_span text);

typedef struct uh_condition {
    char *key;
    unsigned outcomes; /* of a comparison with the operand, those that satisfy it */
    uh_span operand;
    long double number; /* the operand, or NaN if that is no number */
    GRegex *pattern;    /* in place of a comparison, or NULL */
} uh_condition;

/* Reads KEY, or KEY, an operator and an operand. The text must outlive the condition, which the
 * caller frees even on failure. */
bool uh_condition_parse(uh_condition *condition, const char *text, GError **error);
void uh_condition_free(uh_condition *condition);

/* No condition holds for a zone that lacks its key. */
bool uh_condition_holds(const uh_condition *condition, uh_span records);

#endif
