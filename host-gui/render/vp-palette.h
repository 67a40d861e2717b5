/* Colours. None relies on telling red from green, and each depends on names and shares alone, so a
 * function keeps its colour from one recording to the next. */
#pragma once

#include "vp-profile.h"

typedef enum {
    VP_COLORS_BINARY, /* a hue for each binary */
    VP_COLORS_HEAT,   /* by the function's own share of the cost */
    VP_COLORS_SPACE,  /* user or kernel */
} VpColors;

/* 0xRRGGBB */
typedef guint32 VpColor;

typedef struct {
    gboolean dark;
    VpColor background;
    VpColor stripe; /* a shade off the background */
    VpColor rule;
    VpColor text;
    VpColor dim_text;
    VpColor accent;
    VpColor alert;   /* late, lost */
    VpColor neutral; /* a fill that says nothing */
    VpColor match;   /* the fill of what a search found */
} VpTheme;

const VpTheme *vp_theme_get(gboolean dark);

/* `amount` of `to`, from 0 to 1. */
VpColor vp_color_mix(VpColor from, VpColor to, double amount);

/* Fills, on all of which the theme's text is legible. */
VpColor vp_palette_binary(const VpTheme *theme, const VpBinary *binary);
VpColor vp_palette_space(const VpTheme *theme, gboolean kernel);
/* For a frame that stands for a state. */
VpColor vp_palette_state_frame(const VpTheme *theme, VpState state);
/* For a share from 0 to 1. */
VpColor vp_palette_heat(const VpTheme *theme, double share);
/* From -1, much cheaper, to 1, much dearer. */
VpColor vp_palette_change(const VpTheme *theme, double change);
VpColor vp_palette_name(const VpTheme *theme, const char *name);
/* A shade of `color` that depends on the name, to set neighbours apart. */
VpColor vp_palette_vary(const VpTheme *theme, VpColor color, const char *name);

/* Stronger colours for slices and lines, which carry no text. */
#define VP_PALETTE_SERIES 8
VpColor vp_palette_series(const VpTheme *theme, guint index);

/* For what a thread did with its time. These differ in lightness too. Blocked is any wait that is
 * not for a lock and is no sleep. */
VpColor vp_palette_state(const VpTheme *theme, VpState state);
VpColor vp_palette_lock(const VpTheme *theme);
VpColor vp_palette_asleep(const VpTheme *theme);
/* For a thread that was not recorded. */
VpColor vp_palette_stranger(const VpTheme *theme);
/* Black or white, whichever is legible on the fill. */
VpColor vp_palette_ink(VpColor fill);
