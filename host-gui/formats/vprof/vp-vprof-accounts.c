/* Takes the kernel's accounts. */
#include "vp-limits.h"
#include "vp-vprof-private.h"

static void take_accounts(VpVprofReader *reader)
{
    VpAccounts *accounts = &reader->accounts;
    struct vp_entry entry;
    while (vp_codec_read(&reader->codec, &entry) &&
           vp_vprof_require(reader, accounts->left_out.len < VP_MAX_ACCOUNTS, TOO_MANY_ACCOUNTS)) {
        vp_table_add(accounts->accounts, entry.account.of);
        for (guint32 i = 0; i < entry.account.event_count; i++)
            vp_table_add(accounts->left_out, entry.account.left_out[i]);
    }
}

void vp_vprof_take_stretch(VpVprofReader *reader, const struct vp_stretch_entry *heading)
{
    VpAccounts *accounts = &reader->accounts, before = *accounts;
    VpStretch stretch = {heading->from_ns, 0, heading->flags, before.accounts.len,
                         before.cores.len};
    guint32 earlier = before.stretches.len, count = heading->event_count;
    vp_vprof_require(reader,
                     g_uint64_checked_add(&stretch.to_ns, stretch.from_ns, heading->length_ns) &&
                         (!earlier || before.stretches.at[earlier - 1].to_ns <= stretch.from_ns),
                     "its accounts are out of order");
    vp_vprof_require(reader,
                     before.counts.len < VP_MAX_ACCOUNTS &&
                         before.cores.len + heading->core_count <= VP_MAX_ACCOUNTS,
                     TOO_MANY_ACCOUNTS);
    if (!vp_vprof_require(reader,
                          count && count <= reader->draft->events.len &&
                              !reader->draft->events.at[count - 1].heap &&
                              (count == before.event_count || !earlier),
                          "its accounts are of other events than it has"))
        return;
    accounts->event_count = count;
    for (guint32 i = 0; i < count; i++)
        vp_table_add(accounts->counts, heading->counts[i]);
    for (guint32 i = 0; i < heading->core_count; i++)
        vp_table_add(accounts->cores, heading->cores[i]);
    take_accounts(reader);
    if (!reader->codec.problem) {
        vp_table_add(accounts->stretches, stretch);
        return;
    }
    accounts->counts.len = before.counts.len;
    accounts->cores.len = before.cores.len;
    accounts->accounts.len = before.accounts.len;
    accounts->left_out.len = before.left_out.len;
}
