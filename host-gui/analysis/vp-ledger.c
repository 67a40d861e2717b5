#include "vp-ledger.h"

/* What an account that names nobody counts for, beside those that do. */
#define NAMELESS_WEIGHT 0.33

VpLedger vp_ledger_make(const VpWitness *witness)
{
    VpLedger ledger = {witness};
    for (guint32 top = 0; top < VP_ACCOUNT_TOP_COUNT; top++)
        vp_ledger_find(&ledger, VP_NONE, top);
    return ledger;
}

void vp_ledger_clear(VpLedger *ledger)
{
    g_free(ledger->accounts.at);
    g_free(ledger->touched.at);
    g_free(ledger->shares.at);
    vp_id_index_clear(&ledger->index);
}

void vp_ledger_turn_page(VpLedger *ledger)
{
    for (guint32 i = 0; i < ledger->touched.len; i++) {
        VpAccount *account = &ledger->accounts.at[ledger->touched.at[i]];
        *account = (VpAccount){account->parent, account->key, account->usual_ns};
    }
    ledger->touched.len = 0;
    ledger->preempted_ns = 0;
    ledger->call_samples = 0;
    memset(ledger->slices_ns, 0, sizeof ledger->slices_ns);
}

void vp_ledger_make_usual(VpLedger *ledger, guint count)
{
    for (guint32 i = 0; i < ledger->touched.len; i++) {
        VpAccount *account = &ledger->accounts.at[ledger->touched.at[i]];
        account->usual_ns = account->tick_ns / count;
    }
    ledger->knows_usual = TRUE;
}

static gboolean is_same_account(gconstpointer table, guint32 id, gconstpointer wanted)
{
    const VpAccount *a = (const VpAccount *)table + id, *b = wanted;
    return a->parent == b->parent && a->key == b->key;
}

guint32 vp_ledger_find(VpLedger *ledger, guint32 parent, guint64 key)
{
    VpAccount wanted = {parent, key};
    guint32 id = vp_id_index_intern(&ledger->index, vp_id_hash(key, parent), is_same_account,
                                    ledger->accounts.at, &wanted, ledger->accounts.len);
    return id < ledger->accounts.len ? id : vp_table_add(ledger->accounts, wanted);
}

guint32 vp_ledger_add(VpLedger *ledger, guint32 account, double ns, VpStretch stretch)
{
    VpAccount *at = &ledger->accounts.at[account];
    if (at->tick_ns == 0 && ns != 0)
        vp_table_add(ledger->touched, account);
    at->tick_ns += ns;
    if (stretch.time.to_ns - stretch.time.from_ns >
        at->longest.time.to_ns - at->longest.time.from_ns)
        at->longest = stretch;
    return account;
}

guint32 vp_ledger_worst_child(const VpLedger *ledger, guint32 parent)
{
    guint32 worst = VP_NONE;
    double most_ns = 0;
    for (guint32 i = 0; parent != VP_NONE && i < ledger->touched.len; i++) {
        guint32 id = ledger->touched.at[i];
        const VpAccount *account = &ledger->accounts.at[id];
        double ns = vp_ledger_excess(ledger, id) * (account->key == VP_NONE ? NAMELESS_WEIGHT : 1);
        if (account->parent == parent && ns > most_ns) {
            most_ns = ns;
            worst = id;
        }
    }
    return worst;
}

guint32 vp_ledger_count_children(const VpLedger *ledger, guint32 parent)
{
    guint32 count = 0;
    for (guint32 i = 0; i < ledger->touched.len; i++) {
        const VpAccount *account = &ledger->accounts.at[ledger->touched.at[i]];
        count += account->parent == parent && account->key != VP_NONE;
    }
    return count;
}
