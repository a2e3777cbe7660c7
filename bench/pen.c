#include "pen.h"

#include "reader/codec.h"

typedef struct pen_site {
    char *name;
    int64_t calls;
} pen_site;

typedef struct pen_track {
    uh_packer *packer;
    size_t depth;
} pen_track;

static uh_span span_of(const char *text)
{
    return (uh_span){(const uint8_t *)text, strlen(text)};
}

static int64_t units_now(const pen *self)
{
    return self->now_ns / PEN_UNIT_NS;
}

static void pack_edges(pen *self)
{
    if (self->edge_count > 0)
        uh_packer_add_edges(self->track->packer, self->edges, self->edge_count);
    self->edge_count = 0;
}

static void add_edge(pen *self, uint32_t op)
{
    if (self->edge_count == PEN_BATCH)
        pack_edges(self);
    self->edges[self->edge_count++] = (uh_edge){units_now(self), op};
}

static void count_zone(pen *self, uint32_t site)
{
    self->zones++;
    g_array_index(self->sites, pen_site, site - 1).calls++;
    if (self->track->depth++ == 0)
        self->busy_ns -= units_now(self) * PEN_UNIT_NS;
}

pen *pen_new(int fd)
{
    pen *self = g_new0(pen, 1);
    self->sites = g_array_new(FALSE, FALSE, sizeof(pen_site));
    self->tracks = g_array_new(FALSE, FALSE, sizeof(pen_track));
    self->compressor = uh_compressor_new();
    self->writer = uh_writer_new(uh_file_sink_over(&self->file, fd), self->compressor);
    g_assert(self->writer);
    uh_writer_define(self->writer, &(uh_record){UH_RECORD_PROCESS, .process = {.id = 1}});
    return self;
}

int pen_finish(pen *self)
{
    pack_edges(self);
    for (guint i = 0; i < self->tracks->len; i++)
        uh_packer_close(g_array_index(self->tracks, pen_track, i).packer, units_now(self));
    int error = uh_writer_finish(self->writer, (struct uh_finish_record){true, self->now_ns, 0});
    uh_writer_free(self->writer);
    uh_compressor_free(self->compressor);
    g_array_unref(self->tracks);
    for (guint i = 0; i < self->sites->len; i++)
        g_free(g_array_index(self->sites, pen_site, i).name);
    g_array_unref(self->sites);
    g_free(self);
    return error;
}

uint32_t pen_add_track(pen *self, const char *name)
{
    pack_edges(self);
    uint32_t id = self->tracks->len + 1;
    uh_writer_define(
        self->writer,
        &(uh_record){UH_RECORD_TRACK, .track = {.id = id, .process = 1, .name = span_of(name)}});
    pen_track track = {uh_packer_new(self->writer, id, PEN_UNIT_NS), 0};
    g_assert(track.packer);
    g_array_append_val(self->tracks, track);
    pen_move_to(self, id);
    return id;
}

uint32_t pen_add_site(pen *self, const char *name, uh_site_kind kind)
{
    g_array_append_vals(self->sites, &(pen_site){g_strdup(name), 0}, 1);
    uint32_t id = self->sites->len;
    uh_writer_define(self->writer,
                     &(uh_record){UH_RECORD_SITE, .site = {id, kind, id, span_of(name),
                                                           .file = span_of("src/game.c")}});
    return id;
}

int64_t pen_calls_of(const pen *self, const char *name)
{
    int64_t calls = 0;
    for (guint i = 0; i < self->sites->len; i++) {
        const pen_site *site = &g_array_index(self->sites, pen_site, i);
        calls += strcmp(site->name, name) == 0 ? site->calls : 0;
    }
    return calls;
}

void pen_move_to(pen *self, uint32_t track)
{
    pack_edges(self);
    self->track = &g_array_index(self->tracks, pen_track, track - 1);
}

void pen_begin(pen *self, uint32_t site)
{
    count_zone(self, site);
    add_edge(self, uh_op_begin(site));
}

void pen_begin_frame(pen *self, uint32_t site, int64_t budget_ns)
{
    count_zone(self, site);
    pack_edges(self);
    uh_packer_begin(self->track->packer, units_now(self), site, UH_SITE_FRAME);
    pen_note(self, (uh_record){UH_NOTE_BUDGET, .budget = {budget_ns}});
}

void pen_end(pen *self)
{
    if (--self->track->depth == 0)
        self->busy_ns += units_now(self) * PEN_UNIT_NS;
    add_edge(self, UH_OP_END);
}

void pen_note(pen *self, uh_record note)
{
    pack_edges(self);
    uh_packer_note(self->track->packer, units_now(self), &note);
}

void pen_message(pen *self, const char *text)
{
    pen_note(self, (uh_record){UH_NOTE_MESSAGE, .message = {span_of(text)}});
}
