/* What numbered things, such as timers, call paths or frames, allocated from each heap; and that as
 * fields of a report. One thread at a time. */
#ifndef UH_QUERY_ALLOCATED_ACCOUNTS_H
#define UH_QUERY_ALLOCATED_ACCOUNTS_H

#include "query/allocated/spending.h"

typedef struct uh_account {
    const char *heap;
    uh_spending spending;
    uint32_t next; /* of the same owner */
} uh_account;

/* It takes memory only for owners up to the last that allocated. Zeroed, it is empty. */
typedef struct uh_accounts {
    uint32_t *first; /* by owner */
    size_t owners;
    uh_account *all; /* from index 1, as 0 ends a list */
    size_t count;
    size_t capacity;
} uh_accounts;

void uh_accounts_free(uh_accounts *accounts); /* and leaves them empty */

/* `heap` is the trace's own text for its name. */
void uh_accounts_add(uh_accounts *accounts, size_t owner, const char *heap, uh_spending spending);

/* Adds all that one owner has in `from` to another's in `to`, which must be other accounts. */
void uh_accounts_add_owner(uh_accounts *to, size_t owner, const uh_accounts *from,
                           size_t from_owner);

/* Adds each owner's accounts to the same owner's in `to`, and frees them. */
void uh_accounts_merge(uh_accounts *to, uh_accounts *from);

/* These two go through an owner's accounts, and give NULL at the end. */
static inline const uh_account *uh_first_account(const uh_accounts *accounts, size_t owner)
{
    bool has_any = owner < accounts->owners && accounts->first[owner] != 0;
    return has_any ? &accounts->all[accounts->first[owner]] : nullptr;
}

static inline const uh_account *uh_next_account(const uh_accounts *accounts, const uh_account *last)
{
    return last->next ? &accounts->all[last->next] : nullptr;
}

/* Of all heaps together. */
uh_spending uh_accounts_total(const uh_accounts *accounts, size_t owner);

/* An owner's accounts, as a part of a row. Zeroed, it is ready to be filled. */
typedef struct uh_statement {
    uh_spending total;
    uh_rows heaps; /* uh_account, most bytes first */

    /* Its own. */
    GArray *listed;
} uh_statement;

/* Replaces what the statement held. */
void uh_statement_fill(uh_statement *statement, const uh_accounts *accounts, size_t owner);
void uh_statement_free(uh_statement *statement);

extern const uh_field uh_account_fields[];

/* The fields of the uh_statement that a row has as `allocated`: with keys, and with headings. */
#define UH_STATEMENT_FIELDS(owner)                                                                 \
    UH_IF_ALLOCATED(owner, allocated.total.inclusive.bytes, "incl_bytes", nullptr, BYTES,          \
                    nullptr),                                                                      \
        UH_IF_ALLOCATED(owner, allocated.total.inclusive.count, "incl_allocations", nullptr,       \
                        COUNT, nullptr),                                                           \
        UH_IF_ALLOCATED(owner, allocated.total.exclusive.bytes, "excl_bytes", nullptr, BYTES,      \
                        nullptr),                                                                  \
        UH_IF_ALLOCATED(owner, allocated.total.exclusive.count, "excl_allocations", nullptr,       \
                        COUNT, nullptr),                                                           \
        UH_IF_ALLOCATED(owner, allocated.heaps, "heaps", nullptr, ALL_ROWS, uh_account_fields)
#define UH_STATEMENT_COLUMNS(owner)                                                                \
    UH_IF_ALLOCATED(owner, allocated.total.inclusive.bytes, nullptr, "inclusive\nbytes", BYTES,    \
                    nullptr),                                                                      \
        UH_IF_ALLOCATED(owner, allocated.total.inclusive.count, nullptr, "allocs", COUNT,          \
                        nullptr),                                                                  \
        UH_IF_ALLOCATED(owner, allocated.total.exclusive.bytes, nullptr, "exclusive\nbytes",       \
                        BYTES, nullptr),                                                           \
        UH_IF_ALLOCATED(owner, allocated.total.exclusive.count, nullptr, "allocs", COUNT, nullptr)

#endif
