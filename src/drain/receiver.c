#include "drain/receiver.h"

static void define(void *writer, const uh_record *record)
{
    uh_writer_define(writer, record);
}

static void flush(void *writer)
{
    uh_writer_flush(writer);
}

static void finish(void *writer, struct uh_finish_record record)
{
    uh_writer_finish(writer, record);
}

static void fail(void *writer, int error)
{
    uh_writer_fail(writer, error);
}

static int error_of(const void *writer)
{
    return uh_writer_error(writer);
}

static void *open_track(void *writer, uint32_t id, uint32_t unit_ns)
{
    return uh_packer_new(writer, id, unit_ns);
}

static void add_edges(void *packer, const uh_edge *edges, size_t count)
{
    uh_packer_add_edges(packer, edges, count);
}

static void begin(void *packer, int64_t time, uint32_t site, uh_site_kind kind)
{
    uh_packer_begin(packer, time, site, kind);
}

static void end(void *packer, int64_t time, bool unfinished)
{
    uh_packer_end(packer, time, unfinished);
}

static void note(void *packer, int64_t time, const uh_record *record)
{
    uh_packer_note(packer, time, record);
}

static void flush_track(void *packer)
{
    uh_packer_flush(packer);
}

static void close_track(void *packer, int64_t time)
{
    uh_packer_close(packer, time);
}

uh_receiver uh_receiver_over(uh_writer *writer)
{
    static const uh_receiver_methods methods = {define,   flush,      finish,      fail,
                                                error_of, open_track, add_edges,   begin,
                                                end,      note,       flush_track, close_track};
    return (uh_receiver){&methods, writer, writer};
}
