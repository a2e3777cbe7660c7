#include "query/query.h"

static const void *answer(const uh_question *question G_GNUC_UNUSED, GError **error)
{
    g_set_error_literal(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, "not implemented");
    return NULL;
}

const uh_query uh_query_find = {.name = "find",
                                .summary = "",
                                .parameters = (const uh_parameter *const[]){NULL},
                                .answer = answer};
