#include "server/settings_route.h"

#include "export/report_writer.h"

typedef struct reading {
    uh_settings *changes;
    GError *error;
} reading;

static const uh_knob *knob_named(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const uh_knob *knob = uh_knobs; knob < uh_knobs + UH_KNOBS; knob++) {
        if (strcmp(knob->name, name) == 0)
            return knob;
        g_ptr_array_add(names, (gpointer)knob->name);
    }
    g_autofree char *valid_name = g_utf8_make_valid(name, -1);
    uh_set_unknown_name(error, "setting", valid_name, names);
    return nullptr;
}

static enum MHD_Result take(void *context, enum MHD_ValueKind kind [[maybe_unused]],
                            const char *name, const char *value)
{
    reading *r = context;
    const uh_knob *knob = knob_named(name, &r->error);
    return knob && uh_knob_turn(knob, value ? value : "", r->changes, &r->error) ? MHD_YES : MHD_NO;
}

static int append(void *text, uh_span bytes)
{
    g_string_append_len(text, (const char *)bytes.data, (gssize)bytes.size);
    return 0;
}

static uh_outcome send_report(uh_connection *connection, const uh_report *report)
{
    g_autoptr(GString) body = g_string_new(nullptr);
    uh_outlet outlet;
    uh_outlet_init(&outlet, (uh_sink){append, body}, false, false);
    uh_write_json(&uh_query_tuning, report, -1, &outlet);
    uh_outlet_finish(&outlet);
    uh_outlet_clear(&outlet);
    return uh_reply_bytes(connection, MHD_HTTP_OK, UH_JSON_TYPE, body->str, body->len);
}

uh_outcome uh_send_settings(uh_connection *connection, uh_subject *subject, bool is_post)
{
    g_autofree uh_settings *changes = g_new0(uh_settings, 1);
    reading r = {changes, nullptr};
    if (MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, take, &r) > 0 && !is_post) {
        g_clear_error(&r.error);
        return uh_reply_error(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "a change needs POST");
    }
    g_autoptr(GError) error = r.error;
    if (error)
        return uh_reply_error(connection, MHD_HTTP_BAD_REQUEST, error->message);
    uh_tuner tuner = uh_subject_tuner(subject);
    if (!tuner.exchange)
        return uh_reply_error(connection, MHD_HTTP_CONFLICT,
                              "only a program that this viewer is recording has settings");
    g_autoptr(uh_report) report = uh_tune(tuner, changes, &error);
    return report ? send_report(connection, report)
                  : uh_reply_error(connection, MHD_HTTP_BAD_GATEWAY, error->message);
}
