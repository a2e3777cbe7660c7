/* CSV, with a row for each of the program's zones. */
#include "export/export.h"
#include "export/listing.h"
#include "export/phrases.h"

typedef struct table {
    const uh_trace *trace;
    uh_phrases tracks;
    uh_phrases names;  /* by site */
    uh_phrases places; /* by site */
} table;

static void append_cell(GString *out, const char *text, const uh_outlet *outlet)
{
    size_t start = out->len;
    (outlet->is_terminal ? uh_append_printable : uh_append_plain)(out, text);
    uh_quote_csv(out, start);
    uh_append(out, ",");
}

static void spell_phrases(table *t, const uh_outlet *outlet)
{
    for (guint id = 0; id < t->trace->tracks->len; id++) {
        const uh_track *track = uh_track_at(t->trace, uh_track_at(t->trace, id)->owner);
        append_cell(t->tracks.text, track->name, outlet);
        append_cell(t->tracks.text, track->os_id, outlet);
        uh_end_phrase(&t->tracks);
    }
    for (guint id = 0; id < t->trace->sites->len; id++) {
        const uh_source_site *site = uh_site_at(t->trace, id);
        uh_append(t->names.text, ",");
        append_cell(t->names.text, site->name, outlet);
        uh_end_phrase(&t->names);

        uh_append(t->places.text, ",");
        append_cell(t->places.text, site->file, outlet);
        if (*site->file)
            uh_append_integer(t->places.text, site->line);
        uh_append(t->places.text, site->kind == UH_SITE_FRAME ? ",true," : ",false,");
        uh_end_phrase(&t->places);
    }
}

static void append_row(GString *out, const void *context, uint32_t track, const uh_zone *zone,
                       uh_span notes)
{
    const table *t = context;
    if (uh_is_interlude(uh_replayed_site(t->trace, zone->site)->kind))
        return;
    uh_append_phrase(out, &t->tracks, track);
    uh_append_integer(out, zone->depth);
    uh_append_phrase(out, &t->names, zone->site);
    uh_append_integer(out, zone->start_ns);
    uh_append(out, ",");
    uh_append_integer(out, zone->end_ns - zone->start_ns);
    uh_append(out, ",");
    uh_append_integer(out, zone->self_ns);
    uh_append_phrase(out, &t->places, zone->site);
    if (zone->flags & UH_ZONE_UNFINISHED)
        uh_append(out, "true,");
    else
        uh_append(out, "false,");
    if (notes.size > 0) {
        size_t start = out->len;
        uh_append_arguments(out, t->trace, "", notes);
        uh_quote_csv(out, start);
    }
    uh_append(out, "\n");
}

static bool write_csv(const uh_question *question, uh_outlet *outlet,
                      GError **error [[maybe_unused]])
{
    table t = {question->trace, uh_phrases_new(), uh_phrases_new(), uh_phrases_new()};
    spell_phrases(&t, outlet);
    uh_append(outlet->text, "track,track_id,depth,name,start_ns,duration_ns,excl_ns,file,line,"
                            "frame,open,metadata\n");
    uh_list_zones(question, &(uh_lister){.zone = append_row, .context = &t}, outlet);
    uh_phrases_free(&t.tracks);
    uh_phrases_free(&t.names);
    uh_phrases_free(&t.places);
    return true;
}

const uh_exporter uh_exporter_csv = {"csv", ".csv", .write = write_csv};
