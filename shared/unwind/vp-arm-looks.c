#include "vp-arm-looks.h"

enum {
    WINDOW_WORDS = 16,
    ENOUGH_WORDS = 6,
    ENOUGH_PLAIN_WORDS = 4,
};

bool vp_arm_looks_like_arm(const struct vp_arm_code *code, uint32_t addr, bool strictly)
{
    if (addr % 4)
        return false;
    unsigned always = 0, plain = 0;
    for (uint32_t i = 0; i < WINDOW_WORDS; i++) {
        uint32_t top = vp_arm_code_read(code, addr + 4 * i - 2 * WINDOW_WORDS, 4) >> 24;
        always += top >> 4 == VP_ARM_ALWAYS;
        plain += top >= 0xe1 && top <= 0xe5;
    }
    return plain >= ENOUGH_PLAIN_WORDS || (!strictly && always >= ENOUGH_WORDS);
}

/* Functions with variable arguments start by making room for up to four of them. */
static bool opens_thumb_frame(uint32_t first, uint32_t second)
{
    return (first & 0xfe00) == 0xb400 || first == 0xe92d ||    /* push */
           first == 0xe96d ||                                  /* strd [sp, #-n]! */
           (first == 0xf84d && (second & 0x0f00) == 0x0d00) || /* str [sp, #-n]! */
           (first > 0xb080 && first <= 0xb084);                /* sub sp, #16 or less */
}

static bool opens_arm_frame(uint32_t low, uint32_t high)
{
    return high == 0xe92d || high == 0xe52d || high == 0xe16d || /* push, str, strd */
           (high == 0xe24d && low > 0xd000 && low <= 0xd010) ||  /* sub sp, #16 or less */
           (high == 0xe1a0 && low == 0xc00d);                    /* APCS's mov ip, sp */
}

bool vp_arm_amid_arm(const struct vp_arm_code *code, uint32_t addr)
{
    return vp_arm_looks_like_arm(code, addr - 2 * WINDOW_WORDS, true) &&
           vp_arm_looks_like_arm(code, addr + 2 * WINDOW_WORDS, true);
}

bool vp_arm_find_prologue(const struct vp_arm_code *code, uint32_t floor, uint32_t *addr,
                          bool *thumb)
{
    /* Most halfwords are passed over by the high bytes of the instructions above. */
    static const bool THUMB_MAY_OPEN[UINT8_MAX + 1] = {
        [0xb0] = true, [0xb4] = true, [0xb5] = true, [0xe9] = true, [0xf8] = true};
    floor = floor > code->start ? floor : code->start;
    if (*addr < floor || !vp_arm_code_has(code, *addr, 2))
        return false;
    const uint8_t *high_bytes = code->bytes.at + (*addr - code->start) + 1;
    uint32_t next_high = vp_arm_code_read(code, *addr + 2, 2) >> 8;
    for (uint32_t back = 0, most = *addr - floor; back <= most; back += 2) {
        uint32_t high = *(high_bytes - back), at = *addr - back;
        bool may_open = THUMB_MAY_OPEN[high] || (next_high >> 4 == VP_ARM_ALWAYS && at % 4 == 0);
        next_high = high;
        if (!may_open)
            continue;
        uint32_t first = vp_arm_code_read(code, at, 2), second = vp_arm_code_read(code, at + 2, 2);
        /* The low half of an ARM instruction may read as a Thumb push. */
        bool arm = at % 4 == 0 && opens_arm_frame(first, second);
        *thumb = opens_thumb_frame(first, second) &&
                 !(arm ? vp_arm_looks_like_arm(code, at, true) : vp_arm_amid_arm(code, at));
        if (arm || *thumb) {
            *addr = at;
            return true;
        }
    }
    return false;
}
