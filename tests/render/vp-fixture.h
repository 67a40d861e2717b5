/* Profiles for the tests of charts. */
#pragma once

#include "vp-flame.h"

#define VP_FIXTURE_START_NS 5000000000U
#define VP_FIXTURE_PERIOD_NS 1000000U

/* An unfinished profile with a cpu-clock event. */
VpProfile *vp_fixture_new(void);

/* Thread ids are 100, 101… in the order of first use. */
guint32 vp_fixture_thread(VpProfile *profile, const char *name);

/* `path` is "thread;outermost;…;innermost". A frame that ends in "_[k]" is the kernel's, one that
 * ends in "_[i]" is inlined, and "?" is the root of unfinished stacks. Samples follow each other a
 * period apart. */
void vp_fixture_add(VpProfile *profile, const char *path, guint count);

typedef struct {
    const char *path;
    guint count;
} VpFixtureStack;

/* Of a list that ends with a zeroed entry. */
VpSelection *vp_fixture_selection(const VpFixtureStack *stacks);
VpFlame *vp_fixture_flame(const VpFixtureStack *stacks, VpCallTreeFlags flags);
#define VP_STACKS(...) ((const VpFixtureStack[]){__VA_ARGS__, {0}})

/* Finishes the profile, and takes it. */
VpSelection *vp_fixture_finish(VpProfile *profile);

/* Recursive, uneven stacks of the functions "f0" to "f11". */
VpFlame *vp_fixture_random_flame(GRand *rand, VpCallTreeFlags flags);

/* The first node with this name, which must exist. */
guint32 vp_fixture_node(const VpFlame *flame, const char *name);

/* A painter on a new image of the theme's background. It is freed after the test. */
VpPainter *vp_fixture_painter(int width, int height);
VpColor vp_fixture_pixel(const VpPainter *painter, double x, double y);
VpColor vp_fixture_image_pixel(cairo_surface_t *image, double x, double y);

typedef struct {
    double r, g, b;
} VpLinear;

VpLinear vp_fixture_linear(VpColor color);
/* By WCAG's ratio, of which small text needs 4.5. */
void vp_fixture_check_legible(VpColor text, VpColor fill);
