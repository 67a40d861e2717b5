#include "vp-adb-listing.h"

#include "vp-printable.h"

static void listing_free(gpointer data)
{
    VpAdbListing *listing = data;
    g_free(listing->serial);
    g_free(listing->model);
    g_free(listing->problem);
    g_free(listing);
}

GPtrArray *vp_adb_listings_new(void)
{
    return g_ptr_array_new_with_free_func(listing_free);
}

void vp_adb_listings_add(GPtrArray *listings, const char *serial, const char *model,
                         const char *problem)
{
    VpAdbListing *listing = g_new(VpAdbListing, 1);
    listing->serial = vp_printable_line(serial, -1);
    listing->model = model ? vp_printable_line(model, -1) : NULL;
    listing->problem = problem ? vp_printable_line(problem, -1) : NULL;
    g_ptr_array_add(listings, listing);
}

const VpAdbListing *vp_adb_listings_find(const GPtrArray *listings, const char *serial)
{
    for (guint i = 0; i < listings->len; i++) {
        const VpAdbListing *listing = listings->pdata[i];
        if (g_str_equal(listing->serial, serial))
            return listing;
    }
    return NULL;
}
