/* What a chart tells about the thing under the pointer. */
#pragma once

#include "vp-painter.h"
#include "vp-selection.h"

typedef struct {
    char *title;
    char *subtitle;   /* may be NULL */
    GPtrArray *cells; /* a label, a value and a remark for each row */
} VpCard;

/* Copies both, made printable. */
VpCard *vp_card_new(const char *title, const char *subtitle);
void vp_card_free(VpCard *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCard, vp_card_free)

/* Takes `value`, and `remark`, which may be NULL. */
void vp_card_add(VpCard *card, const char *label, char *value, char *remark);
/* A row with the share of the selection, the samples and, unless it is a count, the amount. */
void vp_card_add_cost(VpCard *card, const char *label, VpCost cost, const VpSelection *selection);

/* As one line, for a screen reader. */
char *vp_card_to_text(const VpCard *card);

/* Beside the point, and as far as possible within `width` and `height`. */
void vp_card_paint(const VpCard *card, VpPainter *painter, double x, double y, double width,
                   double height);
