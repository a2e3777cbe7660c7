#include "cli/contact.h"

#include "format/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

GOptionEntry uh_token_option(uh_contact *contact)
{
    return (GOptionEntry){
        .long_name = "token-file",
        .arg = G_OPTION_ARG_FILENAME,
        .arg_data = &contact->token_file,
        .description = "Take the program's token from this file, not from UNHITCH_TOKEN",
        .arg_description = "FILE",
    };
}

/* The file's first line, or enough of it to be refused as too long. */
static char *read_token(const char *path, GError **error)
{
    char line[UH_TOKEN_MAX + 2] = "";
    FILE *file = fopen(path, "re");
    int number = !file || (!fgets(line, sizeof line, file) && ferror(file)) ? errno : 0;
    if (file)
        fclose(file);
    if (!number)
        return g_strndup(line, strcspn(line, "\r\n"));
    g_set_error(error, G_FILE_ERROR, (gint)g_file_error_from_errno(number),
                "cannot read the token in %s: %s", path, g_strerror(number));
    return nullptr;
}

bool uh_contact_complete(uh_contact *contact, char **operands, GError **error)
{
    if (!contact->address)
        contact->address = g_strdup(*operands ? *operands++ : "localhost");
    if (*operands) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "'%s' is one word too many after the address; see `%s --help`", *operands,
                    g_get_prgname());
        return false;
    }
    contact->token = contact->token_file ? read_token(contact->token_file, error)
                                         : g_strdup(g_getenv("UNHITCH_TOKEN"));
    return contact->token || !contact->token_file;
}

static bool exchange(void *contact, uh_span changes, uh_settings *settings, GError **error)
{
    uh_remote remote = uh_contact_remote(contact);
    return uh_remote_exchange(&remote, changes, settings, error);
}

uh_tuner uh_contact_tuner(uh_contact *contact)
{
    return (uh_tuner){exchange, contact};
}

void uh_contact_clear(uh_contact *contact)
{
    g_free(contact->address);
    g_free(contact->token_file);
    g_free(contact->token);
}

bool uh_download_begin(uh_download *download, const uh_contact *contact, uh_inflow_taker taker,
                       GError **error)
{
    *download = (uh_download){.inflow.taker = taker};
    uh_remote remote = uh_contact_remote(contact);
    bool is_sound = uh_link_open(&download->link, &remote, true, error);
    while (is_sound && !uh_inflow_has_begun(&download->inflow))
        is_sound = uh_download_receive(download, error);
    return is_sound;
}

bool uh_download_receive(uh_download *download, GError **error)
{
    uh_span bytes;
    if (!uh_link_receive(&download->link, &bytes, error))
        return false;
    if (bytes.size == 0) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "the program at %s has died, or has hung up", download->link.name);
        return false;
    }
    download->is_garbled = !uh_inflow_add(&download->inflow, bytes);
    if (download->is_garbled)
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_FAILED,
                    "what %s sends is damaged, or is no trace of this version, at offset %" PRIu64,
                    download->link.name, download->inflow.offset);
    return !download->is_garbled;
}

void uh_download_end(uh_download *download)
{
    uh_link_close(&download->link);
    uh_inflow_clear(&download->inflow);
}
