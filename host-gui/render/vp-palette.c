#include "vp-palette.h"

#include <math.h>
#include <string.h>

typedef struct {
    VpColor light;
    VpColor dark;
} Shades;

/* The backgrounds and accents are libadwaita's, so that a chart sits in its window. */
static const VpTheme themes[] = {
    {
        .background = 0xffffff,
        .stripe = 0xf6f6f7,
        .rule = 0xdedee2,
        .text = 0x1b1b20,
        .dim_text = 0x66666f,
        .accent = 0x1c71d8,
        .alert = 0xd1440b,
        .neutral = 0xdfe1e6,
        .match = 0xe58bf0,
    },
    {
        .dark = TRUE,
        .background = 0x1e1e1e,
        .stripe = 0x262628,
        .rule = 0x3c3c40,
        .text = 0xfafafa,
        .dim_text = 0xa4a4ac,
        .accent = 0x78aeed,
        .alert = 0xff8a50,
        .neutral = 0x44464d,
        .match = 0xa32fb5,
    },
};

static const Shades kernel_fill = {0xf59d70, 0xa94e24};
static const Shades c_library_fill = {0xf5e08e, 0x756420};
static const Shades program_fills[] = {
    {0x92bff2, 0x2f66ad}, {0x7fb0ee, 0x2a569c}, {0x8fd0f2, 0x216b9b}};
static const Shades cxx_library_fill = {0xdcc7aa, 0x6b543c};
static const Shades library_fills[] = {
    {0xf8bccb, 0x974565}, {0x7fd6bd, 0x167a69}, {0xc3de8c, 0x4e7027},
    {0xb4e6ea, 0x1f5a66}, {0xb3bcdc, 0x4f5985}, {0xc2b5f2, 0x6553ad},
};

static VpColor shade(const VpTheme *theme, Shades shades)
{
    return theme->dark ? shades.dark : shades.light;
}

/* FNV-1a. g_str_hash() does not promise to stay the same. */
static guint32 hash(const char *text, size_t length)
{
    guint32 value = 2166136261U;
    for (size_t i = 0; i < length; i++)
        value = (value ^ (guint8)text[i]) * 16777619U;
    return value ^ value >> 16;
}

const VpTheme *vp_theme_get(gboolean dark)
{
    return &themes[dark ? 1 : 0];
}

VpColor vp_color_mix(VpColor from, VpColor to, double amount)
{
    VpColor mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double a = from >> shift & 0xff;
        double b = to >> shift & 0xff;
        mixed |= (VpColor)lrint(a + (b - a) * amount) << shift;
    }
    return mixed;
}

/* Of a library's name without its version, which differs between systems. */
static size_t stem_length(const char *name)
{
    size_t length = strcspn(name, ".");
    size_t stem = length;
    while (stem > 0 && g_ascii_isdigit(name[stem - 1]))
        stem--;
    return stem > 0 && stem < length && name[stem - 1] == '-' ? stem - 1 : length;
}

VpColor vp_palette_binary(const VpTheme *theme, const VpBinary *binary)
{
    if (binary->kind == VP_BINARY_KERNEL || binary->kind == VP_BINARY_PROVIDED)
        return shade(theme, kernel_fill);
    if (binary->kind == VP_BINARY_UNKNOWN)
        return vp_color_mix(theme->neutral, shade(theme, program_fills[0]), 0.65);
    size_t length = stem_length(binary->name);
    if (length == strlen("libc") && g_str_has_prefix(binary->name, "libc"))
        return shade(theme, c_library_fill);
    if (g_str_has_prefix(binary->name, "libc++") || g_str_has_prefix(binary->name, "libstdc++"))
        return shade(theme, cxx_library_fill);
    guint32 choice = hash(binary->name, length);
    if (binary->kind == VP_BINARY_FILE && !strstr(binary->name, ".so"))
        return shade(theme, program_fills[choice % G_N_ELEMENTS(program_fills)]);
    return shade(theme, library_fills[choice % G_N_ELEMENTS(library_fills)]);
}

VpColor vp_palette_space(const VpTheme *theme, gboolean kernel)
{
    return shade(theme, kernel ? kernel_fill : program_fills[0]);
}

VpColor vp_palette_heat(const VpTheme *theme, double share)
{
    static const Shades ramp[] = {
        {0xf3ede2, 0x3a3836}, {0xfde3a0, 0x5a4626}, {0xfdb663, 0x8a4e1b}, {0xf4704f, 0xc2470f}};
    /* Few functions have more than a fifth of the cost, and most have next to none. */
    double position = sqrt(CLAMP(share / 0.2, 0, 1)) * 3;
    int step = MIN((int)position, 2);
    return vp_color_mix(shade(theme, ramp[step]), shade(theme, ramp[step + 1]), position - step);
}

VpColor vp_palette_change(const VpTheme *theme, double change)
{
    static const Shades dearer = {0xf77f50, 0xbd4317};
    static const Shades cheaper = {0x5fa5f0, 0x1f68c4};
    if (change == 0)
        return theme->neutral;
    return vp_color_mix(theme->neutral, shade(theme, change > 0 ? dearer : cheaper),
                        0.35 + 0.65 * MIN(fabs(change), 1));
}

VpColor vp_palette_name(const VpTheme *theme, const char *name)
{
    guint32 choice = hash(name, strlen(name));
    return shade(theme, library_fills[choice % G_N_ELEMENTS(library_fills)]);
}

VpColor vp_palette_vary(const VpTheme *theme, VpColor color, const char *name)
{
    return vp_color_mix(color, theme->background, hash(name, strlen(name)) % 5 * 0.055);
}

VpColor vp_palette_series(const VpTheme *theme, guint index)
{
    static const Shades series[VP_PALETTE_SERIES] = {
        {0x3584e4, 0x62a0ea}, {0xf0962a, 0xf5a947}, {0x1aa188, 0x3dbda4}, {0x6a3fa0, 0x8a5fc8},
        {0x8fd3f4, 0xb0e2f8}, {0xc9501c, 0xdd6a3a}, {0xe8d04a, 0xf0dd6e}, {0xe58bb8, 0xf0a0c8},
    };
    return shade(theme, series[index % VP_PALETTE_SERIES]);
}

VpColor vp_palette_state(const VpTheme *theme, VpState state)
{
    static const Shades states[VP_STATE_COUNT] = {
        [VP_STATE_RUNNING] = {0x3f8de8, 0x4a8fe0},
        [VP_STATE_READY] = {0xf7c325, 0xf7dc4a},
        [VP_STATE_BLOCKED] = {0x6cb8a6, 0x2a7466},
    };
    return shade(theme, states[state]);
}

/* The dark style's text would vanish on the timeline's yellow. */
VpColor vp_palette_state_frame(const VpTheme *theme, VpState state)
{
    return theme->dark && state == VP_STATE_READY ? 0x946a00 : vp_palette_state(theme, state);
}

VpColor vp_palette_lock(const VpTheme *theme)
{
    return shade(theme, (Shades){0x861f63, 0xf2aad8});
}

VpColor vp_palette_asleep(const VpTheme *theme)
{
    return shade(theme, (Shades){0xebecf0, 0x2f3035});
}

VpColor vp_palette_stranger(const VpTheme *theme)
{
    return shade(theme, (Shades){0x8a7f70, 0xa89c8c});
}

VpColor vp_palette_ink(VpColor fill)
{
    static const double weights[] = {0.0722, 0.7152, 0.2126};
    double luminance = 0;
    for (int i = 0; i < 3; i++)
        luminance += weights[i] * pow((fill >> 8 * i & 0xff) / 255.0, 2.2);
    /* There, WCAG's contrast to both is the same. */
    return luminance > 0.179 ? 0x000000 : 0xffffff;
}
