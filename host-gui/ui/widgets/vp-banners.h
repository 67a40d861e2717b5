/* Messages that stay until they are dismissed, since they say what to do. Text is never markup. */
#pragma once

#include "vp-kinds.h"

#include <gtk/gtk.h>

#define VP_TYPE_BANNERS (vp_banners_get_type())
G_DECLARE_FINAL_TYPE(VpBanners, vp_banners, VP, BANNERS, GtkBox)

/* Only the latest few are kept. */
void vp_banners_add(VpBanners *banners, enum vp_notice_level level, const char *text);
/* Removes those. */
void vp_banners_clear(VpBanners *banners);

/* A message with a button, which activates `action` and dismisses it. */
void vp_banners_offer(VpBanners *banners, const char *text, const char *button, const char *action);

const char *vp_notice_icon_name(enum vp_notice_level level);
