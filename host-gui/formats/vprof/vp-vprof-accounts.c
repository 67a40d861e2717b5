/* Decodes the kernel's accounts, and the balances that an export keeps in their place. */
#include "vp-limits.h"
#include "vp-vprof-private.h"

#define TOO_MANY_ACCOUNTS "it has over 10 million of the kernel's accounts"

static void decode_counts(VpVprofReader *reader, struct vp_reader *payload)
{
    VpAccounts *accounts = &reader->accounts;
    guint64 count = vp_reader_varint(payload);
    if (!vp_vprof_require(reader, payload,
                          count &&
                              count <= MIN(reader->draft->events.len, VP_MAX_ACCOUNTED_EVENTS) &&
                              (count == accounts->event_count || !accounts->stretches.len),
                          "its accounts are of other events than it has"))
        return;
    accounts->event_count = (guint32)count;
    for (guint32 i = 0; i < count; i++) {
        VpEventCount event = {.counted = vp_reader_varint(payload)};
        event.passed_over = vp_reader_varint(payload);
        event.enabled_ns = vp_reader_varint(payload);
        event.running_ns = vp_reader_varint(payload);
        vp_table_add(accounts->counts, event);
    }
}

static void decode_cores(VpVprofReader *reader, struct vp_reader *payload)
{
    guint32 count = vp_vprof_read_below(reader, payload, VP_CPU_UNKNOWN, "it has too many cores");
    for (guint32 i = 0; i < count; i++) {
        VpCoreAccount core = {.busy_ns = vp_reader_varint(payload)};
        core.samples = vp_reader_varint(payload);
        core.periods = vp_reader_varint(payload);
        core.strangers = vp_reader_varint(payload);
        if (!vp_vprof_require(reader, payload, reader->accounts.cores.len < VP_MAX_ACCOUNTS,
                              TOO_MANY_ACCOUNTS))
            return;
        vp_table_add(reader->accounts.cores, core);
    }
}

static void decode_account(VpVprofReader *reader, struct vp_reader *payload)
{
    VpAccounts *accounts = &reader->accounts;
    VpAccount account = {vp_vprof_read_below(reader, payload, VP_ACCOUNT_KIND_COUNT,
                                             "an account's kind is unknown")};
    account.thread = account.kind == VP_ACCOUNT_ENDED_PROCESSES
                         ? VP_NONE
                         : vp_vprof_read_thread(reader, payload);
    account.cpu_ns = vp_reader_zigzag(payload);
    account.user_ns = vp_reader_zigzag(payload);
    account.system_ns = vp_reader_zigzag(payload);
    account.switches = vp_reader_varint(payload);
    account.life_ns = vp_reader_varint(payload);
    if (!vp_vprof_require(reader, payload, accounts->left_out.len < VP_MAX_ACCOUNTS,
                          TOO_MANY_ACCOUNTS))
        return;
    vp_table_add(accounts->accounts, account);
    for (guint32 i = 0; i < accounts->event_count; i++) {
        guint64 left_out = vp_reader_varint(payload);
        vp_table_add(accounts->left_out, left_out);
    }
}

void vp_vprof_decode_accounts(VpVprofReader *reader, struct vp_reader *payload)
{
    VpAccounts *accounts = &reader->accounts, before = *accounts;
    VpStretch stretch = {.from_ns = vp_reader_varint(payload),
                         .first_account = accounts->accounts.len,
                         .first_core = accounts->cores.len};
    gboolean fits =
        g_uint64_checked_add(&stretch.to_ns, stretch.from_ns, vp_reader_varint(payload));
    stretch.flags = (guint32)vp_reader_varint(payload);
    vp_vprof_require(reader, payload,
                     fits &&
                         (!before.stretches.len ||
                          before.stretches.at[before.stretches.len - 1].to_ns <= stretch.from_ns),
                     "its accounts are out of order");
    vp_vprof_require(reader, payload, accounts->counts.len < VP_MAX_ACCOUNTS, TOO_MANY_ACCOUNTS);
    decode_counts(reader, payload);
    decode_cores(reader, payload);
    while (vp_reader_left(payload))
        decode_account(reader, payload);
    if (!payload->failed) {
        vp_table_add(accounts->stretches, stretch);
        return;
    }
    accounts->counts.len = before.counts.len;
    accounts->cores.len = before.cores.len;
    accounts->accounts.len = before.accounts.len;
    accounts->left_out.len = before.left_out.len;
}

void vp_vprof_decode_balance(VpVprofReader *reader, struct vp_reader *payload)
{
    VpProfile *draft = reader->draft;
    VpBalance balance = {vp_vprof_read_below(reader, payload, VP_BALANCE_SCOPE_COUNT,
                                             "a balance's kind is unknown")};
    balance.subject = balance.scope == VP_BALANCE_THREAD ? vp_vprof_read_thread(reader, payload)
                                                         : (guint32)vp_reader_varint(payload);
    balance.event =
        vp_vprof_read_below(reader, payload, draft->events.len, "an event is not defined");
    guint64 *figures[] = {&balance.cpu_ns,   &balance.samples,  &balance.counted,  &balance.sampled,
                          &balance.left_out, &balance.weighted, &balance.unsampled};
    for (gsize i = 0; i < G_N_ELEMENTS(figures); i++)
        *figures[i] = vp_reader_varint(payload);
    if (vp_vprof_require(reader, payload, draft->balances.len < VP_MAX_ACCOUNTS, TOO_MANY_ACCOUNTS))
        vp_table_add(draft->balances, balance);
}
