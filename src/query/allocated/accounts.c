#include "query/allocated/accounts.h"

/* In CSV these stand beside the totals, and so need keys of their own. */
const uh_field uh_account_fields[] = {
    UH_FIELD(uh_account, heap, "heap", nullptr, TEXT),
    UH_FIELD(uh_account, spending.inclusive.bytes, "heap_incl_bytes", nullptr, BYTES),
    UH_FIELD(uh_account, spending.inclusive.count, "heap_incl_allocations", nullptr, COUNT),
    UH_FIELD(uh_account, spending.exclusive.bytes, "heap_excl_bytes", nullptr, BYTES),
    UH_FIELD(uh_account, spending.exclusive.count, "heap_excl_allocations", nullptr, COUNT),
    {0},
};

void uh_accounts_free(uh_accounts *accounts)
{
    uh_free(accounts->first);
    uh_free(accounts->all);
    *accounts = (uh_accounts){};
}

void uh_accounts_add(uh_accounts *accounts, size_t owner, const char *heap, uh_spending spending)
{
    for (const uh_account *account = uh_first_account(accounts, owner); account;
         account = uh_next_account(accounts, account)) {
        if (account->heap == heap) {
            uh_add_spending(&accounts->all[account - accounts->all].spending, spending);
            return;
        }
    }
    size_t added = ++accounts->count;
    if (!uh_grow(&accounts->first, &accounts->owners, owner + 1, sizeof *accounts->first) ||
        !uh_grow(&accounts->all, &accounts->capacity, added + 1, sizeof *accounts->all))
        g_error("out of memory");
    accounts->all[added] = (uh_account){heap, spending, accounts->first[owner]};
    accounts->first[owner] = (uint32_t)added;
}

void uh_accounts_add_owner(uh_accounts *to, size_t owner, const uh_accounts *from,
                           size_t from_owner)
{
    for (const uh_account *account = uh_first_account(from, from_owner); account;
         account = uh_next_account(from, account))
        uh_accounts_add(to, owner, account->heap, account->spending);
}

void uh_accounts_merge(uh_accounts *to, uh_accounts *from)
{
    for (size_t owner = 0; owner < from->owners; owner++)
        uh_accounts_add_owner(to, owner, from, owner);
    uh_accounts_free(from);
}

uh_spending uh_accounts_total(const uh_accounts *accounts, size_t owner)
{
    uh_spending total = {};
    for (const uh_account *account = uh_first_account(accounts, owner); account;
         account = uh_next_account(accounts, account))
        uh_add_spending(&total, account->spending);
    return total;
}

static int by_bytes_then_name(gconstpointer left, gconstpointer right)
{
    const uh_account *a = left;
    const uh_account *b = right;
    int order = uh_order(b->spending.inclusive.bytes, a->spending.inclusive.bytes);
    return order ? order : strcmp(a->heap, b->heap);
}

void uh_statement_fill(uh_statement *statement, const uh_accounts *accounts, size_t owner)
{
    const uh_account *account = uh_first_account(accounts, owner);
    GArray *listed = statement->listed;
    *statement = (uh_statement){uh_accounts_total(accounts, owner), .listed = listed};
    if (!account)
        return;
    listed = listed ? g_array_set_size(listed, 0) : g_array_new(FALSE, FALSE, sizeof *account);
    for (; account; account = uh_next_account(accounts, account))
        g_array_append_vals(listed, account, 1);
    g_array_sort(listed, by_bytes_then_name);
    statement->heaps = uh_rows_over(listed->data, listed->len, sizeof *account);
    statement->listed = listed;
}

void uh_statement_free(uh_statement *statement)
{
    g_clear_pointer(&statement->listed, g_array_unref);
}
