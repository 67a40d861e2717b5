#include "vp-amount.h"

#include "vp-text.h"

char *vp_amount_text(VpUnit unit, double amount)
{
    switch (unit) {
    case VP_UNIT_NANOSECONDS:
        return vp_text_duration(amount);
    case VP_UNIT_BYTES:
        return g_format_size_full(amount < 0x1p64 ? (guint64)MAX(amount, 0) : G_MAXUINT64,
                                  G_FORMAT_SIZE_IEC_UNITS);
    case VP_UNIT_KIBIBYTES:
        return vp_text_number(amount / 1024, 1, " MiB");
    case VP_UNIT_PER_MILLE:
        return vp_text_number(amount / 10, 0, "%");
    case VP_UNIT_KILOHERTZ:
        return vp_text_number(amount / 1000, 0, " MHz");
    case VP_UNIT_MILLICELSIUS:
        return vp_text_number(amount / 1000, 1, " °C");
    default:
        return vp_text_number(amount, 0, "");
    }
}
