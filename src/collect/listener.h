/* The socket at which programs offer their rings, as format/ring.h describes. One thread only. */
#ifndef UH_COLLECT_LISTENER_H
#define UH_COLLECT_LISTENER_H

#include "format/ring.h"

#include <glib.h>
#include <sys/types.h>

typedef struct uh_listener {
    int fd;        /* readable when a program is waiting; -1 once closed */
    char *address; /* the value for UH_COLLECTOR_VARIABLE */
    int roll;      /* as in uh_answer */
    const void *roll_memory;
} uh_listener;

typedef struct uh_guest {
    uh_ring *ring; /* NULL if the program had to be refused */
    int segment;
    pid_t pid;
} uh_guest;

/* The caller closes it in either case; twice does no harm. */
bool uh_listener_open(uh_listener *listener, GError **error);
void uh_listener_close(uh_listener *listener);

/* Takes and answers the next offer, without waiting. Returns false if there is none. If the program
 * is refused, the error says why. */
bool uh_listener_accept(uh_listener *listener, uh_guest *guest, uh_ring_origin *origin,
                        GError **error);

/* Whether any process has the recorder, though it may have no ring yet. */
bool uh_listener_expects_guests(const uh_listener *listener);

/* Whether the program still has its ring: it has neither ended nor called exec. */
bool uh_guest_lives(const uh_guest *guest);

/* Drops the ring's pages from this process, which loses nothing: the segment keeps them. */
void uh_guest_page_out(const uh_guest *guest);

void uh_guest_detach(const uh_guest *guest);

#endif
