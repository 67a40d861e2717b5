/* An RSA key that proves this computer to a device. */
#pragma once

#include <gio/gio.h>

typedef struct VpAdbKey VpAdbKey;

/* NULL unless the file holds a 2048-bit RSA key in PEM, without a passphrase. */
VpAdbKey *vp_adb_key_load(const char *path);

/* Makes a key and stores it where only the user can read it. */
VpAdbKey *vp_adb_key_create(const char *path, GError **error);

void vp_adb_key_free(VpAdbKey *key);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VpAdbKey, vp_adb_key_free)

GBytes *vp_adb_key_sign(const VpAdbKey *key, GBytes *token, GError **error);

/* The line of an adbkey.pub: the key in base64, a space and user@host. */
char *vp_adb_key_format_public(const VpAdbKey *key);
