/* What reports say of the settings that a program ran with, and of its categories. */
#ifndef UH_QUERY_SETTINGS_H
#define UH_QUERY_SETTINGS_H

#include "query/query.h"

extern const uh_field uh_setting_fields[], uh_category_fields[];

/* The settings that differ from their defaults at the trace's end. The report owns the rows. */
uh_rows uh_list_settings(const uh_trace *trace, uh_report *report);

/* The categories that a site or a setting names, by name. One is on unless some process has it off
 * at the trace's end. The report owns the rows. */
uh_rows uh_list_categories(const uh_trace *trace, uh_report *report);

/* Warns of the categories that were off at some time in the question's window and processes. */
void uh_warn_of_categories(const uh_question *question);

#endif
