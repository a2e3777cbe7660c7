/* The program's side of the ring's catalog: it gives sites their ids, and writes their entries.
 * Any thread may call these, and none takes a lock, unless noted. */
#ifndef UH_RECORDER_REGISTRY_H
#define UH_RECORDER_REGISTRY_H

#include "format/ring.h"

/* A field of a site, which the public header cannot declare atomic. */
static inline _Atomic uint32_t *uh_site_field(const uint32_t *field)
{
    return (_Atomic uint32_t *)field;
}

/* 0 until it is registered. Acquire: whoever uses the id has its entry before their event. */
static inline uint32_t uh_site_id(const uh_site *site)
{
    return atomic_load_explicit(uh_site_field(&site->id), memory_order_acquire);
}

/* Relaxed: it guards no data. */
static inline uint32_t uh_site_setting(const uh_site *site)
{
    return atomic_load_explicit(uh_site_field(&site->setting), memory_order_relaxed);
}

/* Returns the site's id. `kind` is a uh_site_kind or UH_SITE_KEY, and counts unless the site's
 * `flags`, which are a kind as the catalog has them, say better. */
uint32_t uh_register(uh_ring *ring, uh_site *site, uint32_t kind);

/* As uh_site_new, uh_site_rename and uh_site_locate. A text without data stays as it is, and the
 * line goes with the file. The ring may be NULL. */
uh_site *uh_registry_new_site(const char *name, const char *category);
void uh_registry_change(uh_ring *ring, uh_site *site, uh_span name, uh_span file, uint32_t line);

/* A site with only the file and line that another has now. */
uh_site uh_registry_place(const uh_site *site);

/* Brings into memory the part of the catalog that the next few thousand sites will take. */
void uh_registry_prefault(uh_ring *ring);

/* In a forked child, whose sites keep their ids: saves the catalog, and copies it to a new ring. */
void uh_registry_inherit(const uh_ring *ring);
void uh_registry_bequeath(uh_ring *ring);

#endif
