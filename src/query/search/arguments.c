#include "query/search/arguments.h"

#include "query/rank.h"

const uh_field uh_datum_fields[] = {
    UH_FIELD(uh_datum, key, "key", nullptr, TEXT),
    UH_FIELD(uh_datum, value, "value", nullptr, VALUE),
    {0},
};

bool uh_take_argument(uh_cursor *records, uh_argument *argument)
{
    uh_record record;
    if (!uh_take_record(records, &record))
        return false;
    *argument = record.argument;
    return true;
}

bool uh_argument_named(uh_span records, uh_span key, uh_argument *argument)
{
    bool found = false;
    uh_cursor cursor = uh_cursor_over(records);
    for (uh_argument next; uh_take_argument(&cursor, &next);) {
        if (uh_same_bytes(next.key, key)) {
            *argument = next;
            found = true;
        }
    }
    return found;
}

typedef struct entry {
    uh_span key;
    int64_t offset; /* of its record */
    size_t size;    /* 0 once it is overridden */
} entry;

static int compare_keys(gconstpointer left, gconstpointer right)
{
    uh_span a = ((const entry *)left)->key;
    uh_span b = ((const entry *)right)->key;
    if (a.size != b.size || a.size == 0)
        return uh_order((int64_t)a.size, (int64_t)b.size);
    return memcmp(a.data, b.data, a.size);
}

void uh_keep_latest(GByteArray *records)
{
    if (records->len == 0)
        return;
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(entry));
    uh_cursor cursor = uh_cursor_over(uh_span_of(records));
    const uint8_t *first = cursor.at;
    for (uh_argument next; uh_take_argument(&cursor, &next); first = cursor.at) {
        entry e = {next.key, first - records->data, (size_t)(cursor.at - first)};
        g_array_append_val(entries, e);
    }

    g_array_sort(entries, compare_keys);
    entry *all = (entry *)entries->data;
    for (guint i = 1; i < entries->len; i++) {
        if (uh_same_bytes(all[i - 1].key, all[i].key))
            all[i - 1].size = 0;
    }

    uh_sort_ascending(entries, offsetof(entry, offset));
    size_t kept = 0;
    for (guint i = 0; i < entries->len; i++) {
        memmove(records->data + kept, records->data + all[i].offset, all[i].size);
        kept += all[i].size;
    }
    g_byte_array_set_size(records, (guint)kept);
}

uh_rows uh_metadata_rows(uh_report *report, uh_span records)
{
    g_autoptr(GByteArray) latest =
        g_byte_array_append(g_byte_array_new(), records.data, (guint)records.size);
    uh_keep_latest(latest);
    GArray *data = g_array_new(FALSE, FALSE, sizeof(uh_datum));
    uh_cursor cursor = uh_cursor_over(uh_span_of(latest));
    for (uh_argument a; uh_take_argument(&cursor, &a);) {
        uh_datum datum = {uh_report_bytes(report, a.key),
                          uh_report_value(report, a.type, a.number, a.text)};
        g_array_append_val(data, datum);
    }
    return uh_report_rows(report, data);
}

const char *uh_value_text(uh_report *report, uh_value value)
{
    if (value.type == UH_VALUE_INTEGER)
        return uh_report_text(report, "%" G_GINT64_FORMAT, value.integer);
    return value.type == UH_VALUE_REAL ? uh_report_text(report, "%g", value.real) : value.text;
}
