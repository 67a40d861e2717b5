#include "vp-finder.h"

#include "vp-binary-cache.h"
#include "vp-debuginfod.h"
#include "vp-identity.h"
#include "vp-image-private.h"
#include "vp-symbol-folders.h"

#define SYSTEM_DEBUG "/usr/lib/debug"

enum {
    MAX_REFUSALS = 8
};

struct VpFinder {
    VpSymbolFolders *folders;
    guint64 recorded_by_unix_ns; /* or 0 */
    gint debuginfod_failed;      /* so that a dead server's timeout is waited for only once */
};

typedef enum {
    GOAL_CODE,
    GOAL_CODE_AND_DEBUG,
    GOAL_SHARED_DEBUG, /* the file that dwz made for several debug files */
} Goal;

typedef struct {
    VpFinder *finder;
    Goal goal;
    VpIdentity identity;
    char *path; /* the identity's, without a way out of a folder that it is appended to */
    GString *remarks;
    GCancellable *cancellable;
    GHashTable *tried;
    GPtrArray *refusals; /* lines for the remarks */
    VpElfFile *code;
    VpElfFile *debug;      /* the match with the most names, which may be `code` */
    const char *debuglink; /* of `code` */
    guint32 debuglink_crc;
} Search;

VpFinder *vp_finder_new(const char *const *folders)
{
    VpFinder *finder = g_atomic_rc_box_new0(VpFinder);
    finder->folders = vp_symbol_folders_new(folders);
    return finder;
}

VpFinder *vp_finder_ref(VpFinder *finder)
{
    return g_atomic_rc_box_acquire(finder);
}

static void finder_clear(gpointer finder)
{
    vp_symbol_folders_free(((VpFinder *)finder)->folders);
}

void vp_finder_unref(VpFinder *finder)
{
    g_atomic_rc_box_release_full(finder, finder_clear);
}

void vp_finder_set_recorded_by(VpFinder *finder, guint64 unix_ns)
{
    finder->recorded_by_unix_ns = unix_ns;
}

static Search search_make(VpFinder *finder, Goal goal, const VpIdentity *identity, GString *remarks,
                          GCancellable *cancellable)
{
    const char *path = g_str_has_prefix(identity->path, "[kernel") ? "vmlinux" : identity->path;
    return (Search){
        .finder = finder,
        .goal = goal,
        .identity = *identity,
        .path = g_canonicalize_filename(path, "/"),
        .remarks = remarks,
        .cancellable = cancellable,
        .tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .refusals = g_ptr_array_new_with_free_func(g_free),
    };
}

static void search_clear(Search *search)
{
    g_clear_pointer(&search->code, vp_elf_file_unref);
    g_clear_pointer(&search->debug, vp_elf_file_unref);
    g_hash_table_unref(search->tried);
    g_ptr_array_unref(search->refusals);
    g_free(search->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static gboolean has_debug(const Search *search)
{
    return search->debug && search->debug->quality == VP_IMAGE_DEBUG;
}

static gboolean is_over(const Search *search)
{
    if (g_cancellable_is_cancelled(search->cancellable))
        return TRUE;
    if (search->goal == GOAL_SHARED_DEBUG)
        return search->debug != NULL;
    return search->code && (search->goal == GOAL_CODE || has_debug(search));
}

static gboolean is_identified(const Search *search)
{
    return vp_identity_has_build_id(&search->identity) || search->identity.size;
}

static void refuse(Search *search, const char *path, const char *reason)
{
    g_debug("Refused %s: %s", path, reason);
    g_ptr_array_add(search->refusals, g_strdup_printf("Refused %s: %s\n", path, reason));
}

static void accept_file(Search *search, VpElfFile *file)
{
    if (search->identity.text_offset)
        vp_elf_file_move_text(file, search->identity.text_offset);
    if (!search->debug || file->quality > search->debug->quality) {
        g_clear_pointer(&search->debug, vp_elf_file_unref);
        search->debug = vp_elf_file_ref(file);
    }
    if (search->code || !file->has_code)
        return;
    search->code = vp_elf_file_ref(file);
    search->debuglink = vp_elf_file_debuglink(file, &search->debuglink_crc);
    /* It has the id whole, or has one where the recording has none. */
    search->identity.build_id = file->build_id;
}

static char *why_refused(const Search *search, const VpElfFile *file)
{
    if (!file->is_loadable && search->goal != GOAL_SHARED_DEBUG)
        return g_strdup("it is neither a program nor a library");
    if (!search->code || (vp_identity_has_build_id(&search->identity) && *file->build_id))
        return vp_identity_mismatch(&search->identity, file);
    /* Without build ids, only the code file's link vouches for a debug file. */
    if (!search->debuglink)
        return g_strdup("neither a build id nor a debuglink ties it to the binary");
    guint32 crc = vp_elf_file_crc(file);
    if (crc == search->debuglink_crc)
        return NULL;
    return g_strdup_printf("its CRC-32 is %08x, not the debuglink's %08x", crc,
                           search->debuglink_crc);
}

static void try_path(Search *search, const char *path)
{
    if (!path || is_over(search) || !g_hash_table_add(search->tried, g_strdup(path)))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(VpElfFile) file = g_str_equal(path, search->path)
                                    ? vp_elf_file_open_in_use(path, &error)
                                    : vp_elf_file_open(path, &error);
    if (!file) {
        if (error->code == G_IO_ERROR_PERMISSION_DENIED)
            refuse(search, path, "it may not be read");
        else if (error->code == G_IO_ERROR_INVALID_DATA)
            refuse(search, path, "it is not an ELF file");
        else
            g_debug("No file %s", path);
        return;
    }
    if (search->code && file->quality <= search->debug->quality)
        return;
    g_autofree char *reason = why_refused(search, file);
    if (reason)
        refuse(search, path, reason);
    else
        accept_file(search, file);
}

G_GNUC_PRINTF(2, 3) static void try_format(Search *search, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    try_path(search, path);
}

static void try_all(Search *search, const GPtrArray *paths)
{
    for (guint i = 0; paths && i < paths->len; i++)
        try_path(search, paths->pdata[i]);
}

static const char *const *roots_of(const Search *search)
{
    return vp_symbol_folders_roots(search->finder->folders);
}

static void try_local(Search *search)
{
    struct stat status;
    guint64 recorded_by = search->finder->recorded_by_unix_ns;
    if (recorded_by && stat(search->path, &status) == 0 &&
        vp_modified_unix_ns(&status) > recorded_by)
        refuse(search, search->path, "it was written after the recording");
    else
        try_path(search, search->path);
}

/* Without an identity, the whole path is all there is to go by. */
static void try_unverified(Search *search)
{
    for (const char *const *root = roots_of(search); *root && !search->code; root++)
        try_format(search, "%s%s", *root, search->path);
    if (!search->code && search->identity.may_be_local)
        try_local(search);
    if (search->code && search->remarks)
        g_string_append_printf(search->remarks,
                               "%s is unverified: the recording has no build id to compare, so "
                               "names are wrong if the file has changed\n",
                               search->code->path);
}

static void try_likely_names(Search *search)
{
    const char *name = basename(search->path);
    for (const char *const *root = roots_of(search); *root; root++) {
        static const char *const endings[] = {"", ".full"};
        for (gsize i = 0; i < G_N_ELEMENTS(endings); i++) {
            try_format(search, "%s%s%s", *root, search->path, endings[i]);
            try_format(search, "%s/%s%s", *root, name, endings[i]);
            try_format(search, "%s/bin/%s%s", *root, name, endings[i]);
            try_format(search, "%s/lib/%s%s", *root, name, endings[i]);
        }
    }
    g_autofree char *cached = vp_binary_cache_path(&search->identity);
    try_path(search, cached);
    try_path(search, search->path);
}

static void try_build_id_links(Search *search)
{
    if (!vp_identity_has_build_id(&search->identity))
        return;
    g_autofree char *id = vp_build_id_unpad(search->identity.build_id);
    g_autofree char *link = g_strdup_printf(".build-id/%.2s/%s", id, id + 2);
    for (const char *const *root = roots_of(search); *root; root++) {
        try_format(search, "%s/%s.debug", *root, link);
        try_format(search, "%s" SYSTEM_DEBUG "/%s.debug", *root, link);
    }
    try_format(search, SYSTEM_DEBUG "/%s.debug", link);
    /* Where perf record keeps a copy of each binary that it saw. */
    try_format(search, "%s/.debug/%s/elf", g_get_home_dir(), link);
}

static void try_beside_code(Search *search)
{
    if (!search->code)
        return;
    try_format(search, "%s.full", search->code->path);
    if (!search->debuglink)
        return;
    g_autofree char *folder = g_path_get_dirname(search->code->path);
    g_autofree char *robot_folder = g_path_get_dirname(search->path);
    try_format(search, "%s/%s", folder, search->debuglink);
    try_format(search, "%s/.debug/%s", folder, search->debuglink);
    try_format(search, SYSTEM_DEBUG "%s/%s", robot_folder, search->debuglink);
}

static void try_named(Search *search, const char *name)
{
    if (name && !is_over(search))
        try_all(search,
                vp_symbol_folders_named(search->finder->folders, name, search->cancellable));
}

static void try_whole_folders(Search *search)
{
    g_autofree char *full = g_strconcat(basename(search->path), ".full", NULL);
    try_named(search, basename(search->path));
    try_named(search, full);
    try_named(search, search->debuglink);
    if (!is_over(search) && is_identified(search))
        try_all(search, vp_symbol_folders_like(search->finder->folders, &search->identity,
                                               search->cancellable));
}

static void try_debuginfod(Search *search, VpDebuginfodKind kind)
{
    if (is_over(search) || !vp_identity_has_build_id(&search->identity) ||
        g_atomic_int_get(&search->finder->debuginfod_failed))
        return;
    g_autoptr(GError) error = NULL;
    g_autofree char *id = vp_build_id_unpad(search->identity.build_id);
    g_autofree char *path = vp_debuginfod_fetch(id, kind, search->cancellable, &error);
    try_path(search, path);
    if (error)
        g_atomic_int_set(&search->finder->debuginfod_failed, TRUE);
    if (error && search->remarks)
        g_string_append_printf(search->remarks, "%s\n", error->message);
}

/* From the cheapest places to the dearest; each step does nothing once the goal is met. */
static void try_this_computer(Search *search)
{
    try_likely_names(search);
    try_beside_code(search);
    try_build_id_links(search);
    try_whole_folders(search);
}

static void run_search(Search *search)
{
    g_debug("Looking for %s, build id %s", search->path,
            vp_identity_has_build_id(&search->identity) ? search->identity.build_id : "unknown");
    if (is_identified(search))
        try_this_computer(search);
    else
        try_unverified(search);

    /* The code file's debuglink can vouch for a file that was refused before it was found. */
    if (search->code && !is_over(search)) {
        g_hash_table_remove_all(search->tried);
        g_ptr_array_set_size(search->refusals, 0);
        try_this_computer(search);
    }
    if (search->goal != GOAL_CODE && !has_debug(search))
        try_debuginfod(search, VP_DEBUGINFOD_DEBUG);
    if (search->goal == GOAL_CODE_AND_DEBUG && !search->code)
        try_debuginfod(search, VP_DEBUGINFOD_CODE);
    g_debug("For %s: code from %s, names from %s, %s lines", search->path,
            search->code ? search->code->path : "nowhere",
            search->debug ? search->debug->path : "nowhere",
            has_debug(search) ? "with" : "without");
    for (guint i = 0; search->remarks && i < MIN(search->refusals->len, MAX_REFUSALS); i++)
        g_string_append(search->remarks, search->refusals->pdata[i]);
}

static VpElfFile *find_shared_debug(const Search *outer)
{
    g_autofree char *build_id = NULL;
    const char *link = vp_elf_file_altlink(outer->debug, &build_id);
    if (!link)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(outer->debug->path);
    g_autofree char *path = g_canonicalize_filename(link, folder);
    VpIdentity identity = {path, build_id};
    g_auto(Search) search = search_make(outer->finder, GOAL_SHARED_DEBUG, &identity, outer->remarks,
                                        outer->cancellable);
    if (is_identified(&search))
        run_search(&search);
    return g_steal_pointer(&search.debug);
}

VpImage *vp_finder_open(VpFinder *finder, const VpIdentity *identity, GString *remarks,
                        GCancellable *cancellable)
{
    g_auto(Search) search =
        search_make(finder, GOAL_CODE_AND_DEBUG, identity, remarks, cancellable);
    run_search(&search);
    if (!search.debug)
        return NULL;
    g_autoptr(VpElfFile) shared = find_shared_debug(&search);
    return vp_image_new_from_files(search.code, search.debug, shared);
}

gboolean vp_finder_has_code(VpFinder *finder, const VpIdentity *identity, GCancellable *cancellable)
{
    g_auto(Search) search = search_make(finder, GOAL_CODE, identity, NULL, cancellable);
    run_search(&search);
    return search.code != NULL;
}

gboolean vp_finder_files_match(const VpIdentity *identity, const char *code_path,
                               const char *debug_path)
{
    g_auto(Search) search = search_make(NULL, GOAL_CODE_AND_DEBUG, identity, NULL, NULL);
    const char *paths[] = {code_path, g_str_equal(code_path, debug_path) ? "" : debug_path};
    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (!*paths[i])
            continue;
        g_autoptr(VpElfFile) file = vp_elf_file_open(paths[i], NULL);
        g_autofree char *reason = file ? why_refused(&search, file) : NULL;
        if (!file || reason)
            return FALSE;
        accept_file(&search, file);
    }
    return TRUE;
}
