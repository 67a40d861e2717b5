/* Messages across the top of the window. Text is never markup. */
#pragma once

#include "vp-kinds.h"

#include <gtk/gtk.h>

#define VP_TYPE_BANNERS (vp_banners_get_type())
G_DECLARE_FINAL_TYPE(VpBanners, vp_banners, VP, BANNERS, GtkBox)

/* An error stays until it is dismissed, since it says what to do. A warning, which the trust report
 * repeats, goes after a while. Only the latest few are kept. */
void vp_banners_add(VpBanners *banners, enum vp_notice_level level, const char *text);
/* One of those that shows a shell line, with a button to copy it. */
void vp_banners_offer_command(VpBanners *banners, const char *text, const char *command);
/* Removes one of those, or all. */
void vp_banners_remove(VpBanners *banners, const char *text);
void vp_banners_clear(VpBanners *banners);

/* A message with a button, which activates the detailed `action` and dismisses it. */
void vp_banners_offer(VpBanners *banners, const char *text, const char *button, const char *action);

const char *vp_notice_icon_name(enum vp_notice_level level);
