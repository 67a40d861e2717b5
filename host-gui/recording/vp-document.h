/* A profile with the file behind it: opening, saving and recovering. Calls block, and may run on
 * any thread; a document belongs to one thread at a time. */
#pragma once

#include "vp-profile.h"
#include "vp-progress.h"

#include <gio/gio.h>

typedef struct {
    const char *const *symbol_folders; /* --symfs; may be NULL */
    const char *kallsyms;              /* a file, or NULL */
    const VpProgress *progress;
} VpOpenOptions;

typedef struct VpDocument VpDocument;

/* Opens a file of any supported format; "-" is standard input. What was wrong with a file that
 * still opened is among the profile's notices. */
VpDocument *vp_document_open(const char *path, const VpOpenOptions *options,
                             GCancellable *cancellable, GError **error);

/* Leaves an unsaved recording's file in place, for vp_document_list_recoverable(). */
void vp_document_free(VpDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpDocument, vp_document_free)

/* The document holds a reference until it is freed or reloaded. */
const VpProfile *vp_document_get_profile(const VpDocument *document);
const char *vp_document_get_path(const VpDocument *document);
/* TRUE for a recording that so far exists only in the folder of unsaved ones. */
gboolean vp_document_is_unsaved(const VpDocument *document);

/* Reads the file again, as after adding a symbol folder, which mends names and stacks. */
gboolean vp_document_reload(VpDocument *document, const VpOpenOptions *options,
                            GCancellable *cancellable, GError **error);

/* Gives it the profile of vp_profile_with_budgets(), until it is reloaded. */
gboolean vp_document_set_budgets(VpDocument *document, const char *const *budgets, GError **error);

/* Atomically writes a .vprof with all the names found so far. */
gboolean vp_document_write(const VpDocument *document, const char *path, const VpProgress *progress,
                           GCancellable *cancellable, GError **error);
/* Likewise, and the document then stands for that file. */
gboolean vp_document_save(VpDocument *document, const char *path, const VpProgress *progress,
                          GCancellable *cancellable, GError **error);

/* Deletes an unsaved recording's file. Does nothing to any other. */
void vp_document_discard(VpDocument *document);

/* Paths of unsaved recordings that no running program holds, newest first. */
GStrv vp_document_list_recoverable(void);
