/* What a chart tells about the thing under the pointer. */
#pragma once

#include "vp-painter.h"
#include "vp-selection.h"

#define VP_CARD_SWATCHES 8

typedef struct {
    char *title;
    char *subtitle;                    /* may be NULL */
    GPtrArray *cells;                  /* a label, a value and a remark for each row */
    guint8 swatches[VP_CARD_SWATCHES]; /* by row: 1 more than the index of a series, or 0 */
} VpCard;

/* Copies both, made printable. */
VpCard *vp_card_new(const char *title, const char *subtitle);
void vp_card_free(VpCard *card);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpCard, vp_card_free)

/* Takes `value`, and `remark`, which may be NULL. */
void vp_card_add(VpCard *card, const char *label, char *value, char *remark);
/* Marks the last row, if it is among the first few, with the colour of a series. */
void vp_card_add_swatch(VpCard *card, guint hue);
/* A row with the share of the selection, the samples and the amount, if there is one. */
void vp_card_add_cost(VpCard *card, const char *label, VpCost cost, const VpSelection *selection);

/* As one line, for a screen reader. */
char *vp_card_to_text(const VpCard *card);

/* Beside the point, and as far as possible within `width` and `height`. */
void vp_card_paint(const VpCard *card, VpPainter *painter, double x, double y, double width,
                   double height);
