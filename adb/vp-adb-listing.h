/* A device in a list. The strings are printable. */
#pragma once

#include <glib.h>

typedef struct {
    char *serial;
    char *model;   /* or NULL */
    char *problem; /* why it cannot be used, or NULL */
} VpAdbListing;

/* An empty array that owns its entries. */
GPtrArray *vp_adb_listings_new(void);
void vp_adb_listings_add(GPtrArray *listings, const char *serial, const char *model,
                         const char *problem);
const VpAdbListing *vp_adb_listings_find(const GPtrArray *listings, const char *serial);
