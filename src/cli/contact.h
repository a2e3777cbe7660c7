/* What the commands that talk to a listening program share: the token, and the download of its
 * trace. Main thread only. */
#ifndef UH_CLI_CONTACT_H
#define UH_CLI_CONTACT_H

#include "collect/link.h"
#include "query/tuning.h"
#include "reader/inflow.h"

/* What the user has said of a program. Zeroed, it holds the defaults. */
typedef struct uh_contact {
    char *address;
    char *token_file;
    char *token; /* once it is completed */
} uh_contact;

GOptionEntry uh_token_option(uh_contact *contact);

/* Takes the address from a command's operands, unless it has one, and reads the token. */
bool uh_contact_complete(uh_contact *contact, char **operands, GError **error);

/* These two borrow from a contact that is complete. Any thread may use the tuner. */
uh_tuner uh_contact_tuner(uh_contact *contact);

static inline uh_remote uh_contact_remote(const uh_contact *contact)
{
    return (uh_remote){contact->address, contact->token};
}

void uh_contact_clear(uh_contact *contact);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(uh_contact, uh_contact_clear)

typedef struct uh_download {
    uh_link link;
    uh_inflow inflow;
    bool is_garbled; /* it has failed for what came, and not because no more did */
} uh_download;

/* Returns once the taker has had the trace's first block. The caller ends it in either case. */
bool uh_download_begin(uh_download *download, const uh_contact *contact, uh_inflow_taker taker,
                       GError **error);

/* Waits, with patience, for more of a trace that has not ended, and gives that to the taker. */
bool uh_download_receive(uh_download *download, GError **error);

void uh_download_end(uh_download *download);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(uh_download, uh_download_end)

#endif
