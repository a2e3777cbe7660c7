#include "writer/nester.h"

#include <errno.h>

static void flush(uh_nester *nester)
{
    uh_packer_add_edges(nester->packer, nester->edges, nester->edge_count);
    nester->edge_count = 0;
}

static bool make_room(uh_nester *nester)
{
    if (uh_grow(&nester->ends, &nester->capacity, nester->depth + 2, sizeof *nester->ends))
        return true;
    uh_writer_fail(nester->writer, ENOMEM);
    return false;
}

bool uh_nester_open(uh_nester *nester, uh_writer *writer, uint32_t track, int64_t origin_ns,
                    uint32_t unit_ns)
{
    uh_nester_close(nester);
    nester->writer = writer;
    nester->origin_ns = origin_ns;
    nester->unit_ns = unit_ns;
    if (make_room(nester)) {
        nester->ends[0] = (uh_zone_end){INT64_MAX, false};
        nester->packer = uh_packer_new(writer, track, unit_ns);
    }
    return !uh_writer_error(writer);
}

/* Zones that are unfinished at the track's very end simply stay open. */
static void end_track(uh_nester *nester)
{
    const uh_zone_end *ends = nester->ends;
    int64_t end_ns = nester->depth > 0 ? ends[1].ns : nester->origin_ns;
    size_t left_open = 0;
    while (left_open < nester->depth && ends[left_open + 1].unfinished &&
           ends[left_open + 1].ns == end_ns)
        left_open++;
    while (nester->depth > left_open)
        uh_nester_end(nester);
    flush(nester);
    uh_packer_close(nester->packer, uh_nester_time(nester, end_ns));
}

void uh_nester_close(uh_nester *nester)
{
    if (nester->packer)
        end_track(nester);
    uh_free(nester->ends);
    nester->packer = NULL;
    nester->ends = NULL;
    nester->capacity = 0;
    nester->depth = 0;
}

void uh_nester_note(uh_nester *nester, int64_t ns, const uh_record *note)
{
    flush(nester);
    uh_packer_note(nester->packer, uh_nester_time(nester, ns), note);
}

bool uh_nester_begin_any(uh_nester *nester, int64_t ns, uint32_t site, uh_site_kind kind)
{
    if (!make_room(nester))
        return false;
    flush(nester);
    uh_packer_begin(nester->packer, uh_nester_time(nester, ns), site, kind);
    return true;
}

void uh_nester_end_any(uh_nester *nester, uh_zone_end end)
{
    flush(nester);
    uh_packer_end(nester->packer, uh_nester_time(nester, end.ns), end.unfinished);
}
