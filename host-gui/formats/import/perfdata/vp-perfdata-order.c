#include "vp-perfdata-order.h"

enum {
    /* For files without rounds. No set of rings holds as many. */
    MAX_RECORDS_IN_ROUND = 500 * 1000
};

static void drop_first(VpOrder *order, guint32 count)
{
    if (count == 0)
        return;
    for (guint32 i = 0; i < count; i++)
        g_clear_pointer(&order->waiting.at[i].block, g_rc_box_release);
    order->waiting.len -= count;
    memmove(order->waiting.at, order->waiting.at + count, order->waiting.len * sizeof(VpRecord));
}

void vp_order_clear(VpOrder *order)
{
    drop_first(order, order->waiting.len);
    g_free(order->waiting.at);
}

static int compare_times(gconstpointer a, gconstpointer b, gpointer unused)
{
    return VP_COMPARE(((const VpRecord *)a)->id.time_ns, ((const VpRecord *)b)->id.time_ns);
}

static gboolean release_until(VpOrder *order, guint64 time_ns)
{
    VpInput *input = order->data->input;
    guint64 read_until = input->offset;
    g_qsort_with_data(order->waiting.at, (int)order->waiting.len, sizeof(VpRecord), compare_times,
                      NULL);
    guint32 count = 0;
    for (; count < order->waiting.len && order->waiting.at[count].id.time_ns <= time_ns; count++) {
        const VpRecord *record = &order->waiting.at[count];
        input->offset = record->offset;
        if (!vp_perfdata_apply(order->data, record))
            return FALSE;
        input->offset = read_until;
        if (!vp_input_advance(input, vp_reader_left(&record->body)))
            return FALSE;
    }
    drop_first(order, count);
    return TRUE;
}

gboolean vp_order_add(VpOrder *order, const VpRecord *record)
{
    /* The state at the start has no time. Nor has anything in a file that cannot be ordered. */
    if (record->id.time_ns == 0 || record->id.time_ns == G_MAXUINT64 ||
        !vp_attrs_get(order->data->attrs, 0)->sample_id_all)
        return vp_perfdata_apply(order->data, record);
    vp_table_add(order->waiting, *record);
    if (record->block)
        g_rc_box_acquire(record->block);
    order->newest_ns = MAX(order->newest_ns, record->id.time_ns);
    return ++order->added_in_round < MAX_RECORDS_IN_ROUND || vp_order_end_round(order);
}

gboolean vp_order_end_round(VpOrder *order)
{
    guint64 settled_ns = order->settled_ns;
    order->settled_ns = order->newest_ns;
    order->added_in_round = 0;
    return release_until(order, settled_ns);
}

gboolean vp_order_flush(VpOrder *order)
{
    return release_until(order, G_MAXUINT64);
}
