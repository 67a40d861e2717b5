/* A checksum decides: the compiler's, or the one that was taken when the recording was named. gcc
 * notes none, so one is taken only of a file that is older than the binary. Without any, the dates
 * are all that there is to go by. */
#include "vp-recorded-sources.h"

#include "vp-binary-image.h"

/* A source file in one binary. Each binary may have been built from another version of a header. */
typedef struct {
    VpSourceStamp stamp;
    guint64 file_offset; /* of some of its code */
    guint32 last_line;
    gboolean asked_compiler;
} Use;

struct VpRecordedSources {
    const VpProfile *profile;
    GHashTable *uses;   /* a GArray of Use for each interned path */
    GPtrArray *paths;   /* in the order of the frames */
    GHashTable *images; /* by binary, once tried; may be NULL */
    GStringChunk *texts;
};

static Use *find_use(GArray *uses, guint32 binary)
{
    for (guint i = 0; uses && i < uses->len; i++)
        if (g_array_index(uses, Use, i).stamp.binary == binary)
            return &g_array_index(uses, Use, i);
    return NULL;
}

static void add_use(VpRecordedSources *sources, const VpFrame *frame, const char *path,
                    guint32 line)
{
    if (!*path)
        return;
    GArray *uses = g_hash_table_lookup(sources->uses, path);
    if (!uses) {
        uses = g_array_new(FALSE, FALSE, sizeof(Use));
        g_hash_table_insert(sources->uses, (gpointer)path, uses);
        g_ptr_array_add(sources->paths, (gpointer)path);
    }
    guint32 binary = sources->profile->functions.at[frame->function].binary;
    Use *known = find_use(uses, binary);
    Use use = {{binary, path, "", sources->profile->binaries.at[binary].built_unix_ns},
               vp_frame_code_offset(frame),
               line};
    if (known)
        known->last_line = MAX(known->last_line, line);
    else
        g_array_append_val(uses, use);
}

/* 0 is no time. */
static guint64 earlier(guint64 one, guint64 other)
{
    return one && other ? MIN(one, other) : MAX(one, other);
}

static void free_image(gpointer image)
{
    g_clear_pointer(&image, vp_image_free);
}

VpRecordedSources *vp_recorded_sources_new(const VpProfile *profile)
{
    VpRecordedSources *sources = g_new(VpRecordedSources, 1);
    *sources = (VpRecordedSources){
        profile, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        g_ptr_array_new(), g_hash_table_new_full(NULL, NULL, NULL, free_image),
        g_string_chunk_new(1024)};
    for (const VpFrame *frame = profile->frames.at;
         frame && frame < profile->frames.at + profile->frames.len; frame++) {
        add_use(sources, frame, frame->file, frame->line);
        add_use(sources, frame, profile->functions.at[frame->function].file, 0);
    }
    for (guint32 i = 0; i < profile->source_stamps.len; i++) {
        const VpSourceStamp *stamp = &profile->source_stamps.at[i];
        Use *use = find_use(g_hash_table_lookup(sources->uses, stamp->path), stamp->binary);
        if (!use)
            continue;
        use->stamp.md5 = *use->stamp.md5 ? use->stamp.md5 : stamp->md5;
        use->stamp.built_unix_ns = earlier(use->stamp.built_unix_ns, stamp->built_unix_ns);
    }
    return sources;
}

void vp_recorded_sources_free(VpRecordedSources *sources)
{
    g_hash_table_unref(sources->uses);
    g_ptr_array_unref(sources->paths);
    g_hash_table_unref(sources->images);
    g_string_chunk_free(sources->texts);
    g_free(sources);
}

static void ask_compiler(VpRecordedSources *sources, Use *use)
{
    if (*use->stamp.md5 || use->asked_compiler)
        return;
    use->asked_compiler = TRUE;
    gpointer key = GUINT_TO_POINTER(use->stamp.binary);
    if (!g_hash_table_contains(sources->images, key))
        g_hash_table_insert(
            sources->images, key,
            vp_binary_image_open(&sources->profile->binaries.at[use->stamp.binary], NULL));
    VpImage *image = g_hash_table_lookup(sources->images, key);
    g_autofree char *md5 =
        image ? vp_image_source_md5(image, use->file_offset, use->stamp.path) : NULL;
    if (md5)
        use->stamp.md5 = g_string_chunk_insert(sources->texts, md5);
}

/* The latest time at which it can have been compiled, or 0. A robot's calendar is often wrong, so
 * that is the last resort. */
static guint64 compiled_by(const VpProfile *profile, const Use *use)
{
    guint64 started = 0;
    if (!use->stamp.built_unix_ns || g_strcmp0(vp_profile_get_info(profile, "robot"), "local") == 0)
        vp_profile_get_info_number(profile, "start_unix_ns", &started);
    return earlier(use->stamp.built_unix_ns, started);
}

static VpSourceState judge(const VpProfile *profile, const Use *use, const VpSourceFile *file)
{
    if (*use->stamp.md5)
        return g_str_equal(use->stamp.md5, file->md5) ? VP_SOURCE_SAME : VP_SOURCE_DIFFERS;
    if (g_strv_length(file->lines) < use->last_line)
        return VP_SOURCE_DIFFERS;
    guint64 compiled = compiled_by(profile, use);
    return compiled && file->modified_unix_ns > compiled ? VP_SOURCE_NEWER : VP_SOURCE_OLDER;
}

static char *describe(VpSourceState state, const char *path, const char *binary)
{
    if (state == VP_SOURCE_DIFFERS)
        return g_strdup_printf("%s differs from the source of the %s that was recorded.", path,
                               binary);
    if (state == VP_SOURCE_NEWER)
        return g_strdup_printf("%s is newer than the %s that was recorded, and no checksum tells "
                               "whether it has changed.",
                               path, binary);
    return NULL;
}

static VpSourceText read_one(VpRecordedSources *sources, GArray *uses, const char *path)
{
    VpSourceText text = {VP_SOURCE_UNREADABLE, g_strdup(path)};
    g_autoptr(GError) error = NULL;
    g_auto(VpSourceFile) file = {0};
    if (!vp_source_file_read(&file, path, &error)) {
        text.problem = g_strdup(error->message);
        return text;
    }
    text.state = uses ? VP_SOURCE_SAME : VP_SOURCE_OLDER;
    const char *binary = NULL;
    for (guint i = 0; uses && i < uses->len; i++) {
        Use *use = &g_array_index(uses, Use, i);
        ask_compiler(sources, use);
        VpSourceState state = judge(sources->profile, use, &file);
        if (state < text.state) {
            text.state = state;
            binary = sources->profile->binaries.at[use->stamp.binary].name;
        }
    }
    text.problem = describe(text.state, path, binary);
    text.lines = g_steal_pointer(&file.lines);
    return text;
}

void vp_source_text_clear(VpSourceText *text)
{
    g_free(text->local_path);
    g_strfreev(text->lines);
    g_free(text->problem);
}

VpSourceText vp_recorded_sources_read(VpRecordedSources *sources, VpSourceFinder *finder,
                                      const char *compile_path, gboolean trusts_newer,
                                      GCancellable *cancellable)
{
    GArray *uses = g_hash_table_lookup(sources->uses, compile_path);
    VpSourceText best = {VP_SOURCE_MISSING};
    for (VpSourcePlace place = 0; place < VP_SOURCE_PLACE_COUNT; place++) {
        g_auto(GStrv) paths = vp_source_finder_find(finder, compile_path, place, cancellable);
        for (char **path = paths; *path && best.state < VP_SOURCE_OLDER; path++) {
            VpSourceText text = read_one(sources, uses, *path);
            g_debug("%s: %s", *path,
                    text.problem
                        ?: text.state == VP_SOURCE_SAME ? "its checksum fits"
                                                        : "it has no checksum to go by");
            /* A mere namesake needs a checksum to vouch for it. */
            gboolean is_better = text.state > best.state &&
                                 (place != VP_SOURCE_NAMESAKES || text.state == VP_SOURCE_SAME);
            vp_source_text_clear(is_better ? &best : &text);
            best = is_better ? text : best;
        }
        if (best.state >= VP_SOURCE_OLDER)
            break;
    }
    if (best.state < (trusts_newer ? VP_SOURCE_NEWER : VP_SOURCE_OLDER))
        g_clear_pointer(&best.lines, g_strfreev);
    return best;
}

GArray *vp_recorded_sources_stamp(VpRecordedSources *sources)
{
    GArray *stamps = g_array_new(FALSE, FALSE, sizeof(VpSourceStamp));
    for (guint i = 0; i < sources->paths->len; i++) {
        GArray *uses = g_hash_table_lookup(sources->uses, sources->paths->pdata[i]);
        for (guint j = 0; j < uses->len; j++) {
            Use *use = &g_array_index(uses, Use, j);
            ask_compiler(sources, use);
            g_auto(VpSourceFile) file = {0};
            /* A stranger's recording can name any file, so its binary must be here. */
            if (!*use->stamp.md5 &&
                sources->profile->binaries.at[use->stamp.binary].built_unix_ns &&
                vp_source_file_read(&file, use->stamp.path, NULL) &&
                judge(sources->profile, use, &file) == VP_SOURCE_OLDER)
                use->stamp.md5 = g_string_chunk_insert(sources->texts, file.md5);
            if (*use->stamp.md5 || use->stamp.built_unix_ns)
                g_array_append_val(stamps, use->stamp);
        }
    }
    return stamps;
}
