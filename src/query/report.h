/* What a query answers with: a C struct, and a declaration of its fields from which every output
 * format is rendered. A report is built and read by one thread, and lasts no longer than its trace.
 */
#ifndef UH_QUERY_REPORT_H
#define UH_QUERY_REPORT_H

#include "format/record.h"

#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* In a field of any numeric type: there is no such figure. */
#define UH_ABSENT INT64_MIN

enum {
    UH_TEXT_ROWS = 20 /* as many as text shows of a table, unless it is told */
};

typedef enum uh_field_type {
    UH_FIELD_COUNT,        /* int64_t */
    UH_FIELD_COUNT_IF_ANY, /* the same, but text leaves a 0 blank */
    UH_FIELD_NUMBER,       /* int64_t that names something, such as a line, and is shown plain */
    UH_FIELD_DURATION,     /* int64_t nanoseconds */
    UH_FIELD_TIME,         /* int64_t nanoseconds since the trace's start */
    UH_FIELD_BYTES,        /* int64_t */
    UH_FIELD_BAR,          /* int64_t, drawn in proportion to the largest in its column */
    UH_FIELD_REAL,         /* double; NaN if there is none */
    UH_FIELD_VALUE,        /* uh_value */
    UH_FIELD_FLAG,         /* bool */
    UH_FIELD_TEXT,         /* const char *, as a trace holds texts; NULL if there is none */
    UH_FIELD_PATH,         /* const char **, ending in NULL */
    UH_FIELD_GROUP,    /* a struct, with fields of its own; absent if it starts with a NULL text */
    UH_FIELD_ROWS,     /* uh_rows, with the fields of each row */
    UH_FIELD_ALL_ROWS, /* the same, but never cut to the top ones */
    UH_FIELD_PROSE,    /* uh_rows that are paragraphs: lines, ending in NULL. For text only. */
} uh_field_type;

typedef struct uh_field {
    const char *key;     /* in JSON and CSV; NULL leaves the field out of those */
    const char *heading; /* in text; NULL leaves it out of that. Both NULL ends a list. */
    uh_field_type type;
    bool if_allocated; /* only a report that has allocations has it */
    size_t offset;
    const struct uh_field *fields;
} uh_field;

#define UH_FIELD(owner, member, key, heading, type)                                                \
    {key, heading, UH_FIELD_##type, false, offsetof(owner, member), nullptr}
#define UH_NESTED(owner, member, key, heading, type, fields)                                       \
    {key, heading, UH_FIELD_##type, false, offsetof(owner, member), fields}
#define UH_IF_ALLOCATED(owner, member, key, heading, type, fields)                                 \
    {key, heading, UH_FIELD_##type, true, offsetof(owner, member), fields}

/* What a counter or a zone's metadata holds. It is absent if it is a text, and that is NULL. */
typedef struct uh_value {
    uh_value_type type;
    union {
        int64_t integer;
        double real;
        const char *text; /* also for UH_VALUE_JSON */
    };
} uh_value;

/* Rows are an array or, where there may be too many to hold, are made as they are asked for. */
typedef struct uh_rows {
    const void *first;
    size_t count;
    size_t row_size;

    /* Quickest in ascending order. A row and what it points to last until the next is made. */
    const void *(*make)(void *context, size_t index);
    void *context;
} uh_rows;

typedef struct uh_report {
    const void *answer;    /* the struct that the query's fields describe */
    const char *headline;  /* the answer in a sentence, or NULL */
    const char *main_rows; /* the key of the rows that CSV holds; NULL for the answer itself */
    GPtrArray *warnings;   /* texts: what the reader must know to trust the answer */
    bool has_allocations;
    bool per_heap;          /* CSV gives each heap of a row a line */
    const uh_field *fields; /* those of its query that it has; NULL for all */
    GArray *possessions;
    GStringChunk *texts;
} uh_report;

uh_report *uh_report_new(void);
void uh_report_free(uh_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(uh_report, uh_report_free)

/* All of these give something that the report owns. */
void *uh_report_alloc(uh_report *report, size_t size);   /* zeroed */
uh_rows uh_report_rows(uh_report *report, GArray *rows); /* takes over the array */
const char *uh_report_text(uh_report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Has the report free something with itself, before all that it was given earlier. Returns it. */
void *uh_report_keep(uh_report *report, void *thing, GDestroyNotify release);

/* The same for bytes from a file, and for the fields of a note that hold a value. */
const char *uh_report_bytes(uh_report *report, uh_span bytes);
uh_value uh_report_value(uh_report *report, int64_t type, int64_t number, uh_span text);

void uh_report_warn(uh_report *report, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Those of some fields, and of the fields in them, that the report has. It owns them. */
const uh_field *uh_report_fields(uh_report *report, const uh_field *fields);

static inline bool uh_field_exists(const uh_field *field)
{
    return field->key || field->heading;
}

static inline const void *uh_field_in(const void *owner, const uh_field *field)
{
    return (const char *)owner + field->offset;
}

static inline uh_rows uh_rows_over(const void *first, size_t count, size_t row_size)
{
    return (uh_rows){.first = first, .count = count, .row_size = row_size};
}

static inline const void *uh_row_at(const uh_rows *rows, size_t index)
{
    if (rows->make)
        return rows->make(rows->context, index);
    return (const char *)rows->first + index * rows->row_size;
}

/* A field's text or path itself, or the address of any other value. NULL if it is absent. */
const void *uh_field_value(const void *owner, const uh_field *field);

/* The field with this key, or NULL. */
const uh_field *uh_field_named(const uh_field *fields, const char *key);

#endif
