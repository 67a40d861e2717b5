/* Pictures of a selection. Each may run on any thread. The caller finishes the writer. */
#pragma once

#include "vp-diff.h"
#include "vp-palette.h"
#include "vp-writer.h"

#define VP_PICTURE_LEAST_WIDTH 200
#define VP_PICTURE_MOST_WIDTH 16000

/* Zeroed, or NULL in its place, this gives the defaults. It owns nothing. */
typedef struct {
    const char *title; /* by default, from the processes' names */
    VpCallTreeFlags tree_flags;
    VpColors colors;
    gboolean dark; /* SVG and HTML otherwise follow their reader's preference */
    guint width;   /* in pixels */
    /* Show only this node of this tree, which is found again by the names on its way. */
    const VpCallTree *zoom_tree;
    guint32 zoom_node;
    const char *search; /* a regular expression whose matches stand out */
    const VpDiff *diff; /* draws its newer side instead, coloured by the change; may be pending */
} VpPictureOptions;

/* A flame graph with its own zoom, search and tooltips. */
void vp_svg_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer);
void vp_png_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer);
void vp_pdf_export(const VpSelection *selection, const VpPictureOptions *options, VpWriter *writer);
/* One page that needs no other file: a pie chart, a table and a flame graph for each thread. */
void vp_html_export(const VpSelection *selection, const VpPictureOptions *options,
                    VpWriter *writer);
