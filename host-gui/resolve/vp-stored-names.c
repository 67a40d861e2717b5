#include "vp-stored-names.h"

#include "vp-id-index.h"
#include "vp-table.h"

typedef struct {
    guint64 file_offset;
    guint64 elf_vaddr;
    guint32 variant;
    guint flags;
    guint frame_count;
    guint32 first_frame;
} Place;

typedef struct {
    guint64 file_offset;
    VpCallSite site;
    guint32 variant;
} Callee;

/* Stands for all calls of an offset. */
static const VpCallSite ANY_SITE = {G_MAXUINT32};

struct VpStoredNames {
    VP_TABLE(Place) places;
    VP_TABLE(VpImageFrame) frames;
    VP_TABLE(Callee) callees;
    VpIdIndex place_index;
    VpIdIndex callee_index;
    guint quality;
};

VpStoredNames *vp_stored_names_new(void)
{
    return g_new0(VpStoredNames, 1);
}

void vp_stored_names_free(VpStoredNames *names)
{
    g_free(names->places.at);
    g_free(names->frames.at);
    g_free(names->callees.at);
    vp_id_index_clear(&names->place_index);
    vp_id_index_clear(&names->callee_index);
    g_free(names);
}

guint vp_stored_names_quality(const VpStoredNames *names)
{
    return names->quality;
}

static gboolean same_place(gconstpointer places, guint32 id, gconstpointer wanted)
{
    const Place *a = (const Place *)places + id, *b = wanted;
    return a->file_offset == b->file_offset && a->variant == b->variant;
}

void vp_stored_names_add(VpStoredNames *names, guint64 file_offset, guint32 variant,
                         const VpPlace *place, guint quality)
{
    Place stored = {file_offset,  place->elf_vaddr,   variant,
                    place->flags, place->frame_count, names->frames.len};
    for (guint i = 0; i < place->frame_count; i++)
        vp_table_add(names->frames, place->frames[i]);
    guint32 id = vp_id_index_intern(&names->place_index, vp_id_hash(file_offset, variant),
                                    same_place, names->places.at, &stored, names->places.len);
    if (id < names->places.len)
        names->places.at[id] = stored;
    else
        vp_table_add(names->places, stored);
    names->quality = quality;
}

static const Place *find_place(const VpStoredNames *names, guint64 file_offset, guint32 variant)
{
    guint32 id = vp_id_index_find(&names->place_index, vp_id_hash(file_offset, variant), same_place,
                                  names->places.at, &(Place){file_offset, .variant = variant});
    return id < names->places.len ? &names->places.at[id] : NULL;
}

gboolean vp_stored_names_find(const VpStoredNames *names, guint64 file_offset, guint32 variant,
                              VpPlace *place)
{
    const Place *stored = find_place(names, file_offset, variant);
    if (stored)
        *place = (VpPlace){stored->elf_vaddr, stored->flags, stored->frame_count,
                           &names->frames.at[stored->first_frame]};
    return stored != NULL;
}

void vp_stored_names_set_origin(VpStoredNames *names, guint64 file_offset, guint32 variant,
                                guint64 frame, const char *file, guint64 order)
{
    const Place *stored = find_place(names, file_offset, variant);
    if (stored && frame < stored->frame_count) {
        names->frames.at[stored->first_frame + frame].origin_file = file;
        names->frames.at[stored->first_frame + frame].origin_order = order;
    }
}

static gboolean same_call(gconstpointer callees, guint32 id, gconstpointer wanted)
{
    const Callee *a = (const Callee *)callees + id, *b = wanted;
    return a->file_offset == b->file_offset && a->site.binary == b->site.binary &&
           a->site.file_offset == b->site.file_offset && a->site.variant == b->site.variant;
}

static guint32 hash_call(guint64 file_offset, VpCallSite site)
{
    return vp_id_hash(vp_id_hash(file_offset, (guint64)site.variant << 32 | site.binary),
                      site.file_offset);
}

static void add_callee(VpStoredNames *names, Callee callee)
{
    guint32 id =
        vp_id_index_intern(&names->callee_index, hash_call(callee.file_offset, callee.site),
                           same_call, names->callees.at, &callee, names->callees.len);
    if (id < names->callees.len)
        names->callees.at[id] = callee;
    else
        vp_table_add(names->callees, callee);
}

void vp_stored_names_add_callee(VpStoredNames *names, guint64 file_offset, VpCallSite site,
                                guint32 variant)
{
    add_callee(names, (Callee){file_offset, site, variant});
    add_callee(names, (Callee){file_offset, ANY_SITE, variant});
}

guint32 vp_stored_names_callee(const VpStoredNames *names, guint64 file_offset, VpCallSite site)
{
    guint32 id = vp_id_index_find(&names->callee_index, hash_call(file_offset, site), same_call,
                                  names->callees.at, &(Callee){file_offset, site});
    return id < names->callees.len ? names->callees.at[id].variant : 0;
}

gboolean vp_stored_names_has_callees(const VpStoredNames *names, guint64 file_offset)
{
    return vp_stored_names_callee(names, file_offset, ANY_SITE) != 0;
}
