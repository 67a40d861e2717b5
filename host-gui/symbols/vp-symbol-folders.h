/* The user's symbol folders. They are listed when a file is first sought by name, and their files
 * read when one is first sought by content; later changes go unseen. Any thread. */
#pragma once

#include "vp-finder.h"

typedef struct VpSymbolFolders VpSymbolFolders;

/* Adds to `given`, which may be NULL, those of Anki's usual folders that exist. */
VpSymbolFolders *vp_symbol_folders_new(const char *const *given);
void vp_symbol_folders_free(VpSymbolFolders *folders);

const char *const *vp_symbol_folders_roots(const VpSymbolFolders *folders);

/* Each gives paths that `folders` owns, or NULL. */
const GPtrArray *vp_symbol_folders_named(VpSymbolFolders *folders, const char *name,
                                         GCancellable *cancellable);
/* Those with this build id or, for an identity without one, this size. */
const GPtrArray *vp_symbol_folders_like(VpSymbolFolders *folders, const VpIdentity *identity,
                                        GCancellable *cancellable);
