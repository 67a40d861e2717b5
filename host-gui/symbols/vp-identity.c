#include "vp-identity.h"

enum {
    PERF_ID_DIGITS = 40,
    MAX_ID_DIGITS = 512,
};

static gboolean is_all(const char *text, const char *characters)
{
    return !text[strspn(text, characters)];
}

gboolean vp_identity_has_build_id(const VpIdentity *identity)
{
    const char *id = identity->build_id;
    return id && is_all(id, "0123456789abcdefABCDEF") && !is_all(id, "0") && strlen(id) % 2 == 0 &&
           strlen(id) <= MAX_ID_DIGITS;
}

char *vp_build_id_key(const char *build_id)
{
    char *key = g_strnfill(PERF_ID_DIGITS, '0');
    for (gsize i = 0; i < PERF_ID_DIGITS && build_id[i]; i++)
        key[i] = g_ascii_tolower(build_id[i]);
    return key;
}

char *vp_build_id_unpad(const char *build_id)
{
    for (gssize digits = 16; digits <= 32 && strlen(build_id) == PERF_ID_DIGITS; digits *= 2) {
        if (is_all(build_id + digits, "0"))
            return g_ascii_strdown(build_id, digits);
    }
    return g_ascii_strdown(build_id, -1);
}

static gboolean ids_match(const char *recorded, const char *found)
{
    g_autofree char *key = vp_build_id_key(found);
    return !g_ascii_strcasecmp(recorded, found) || !g_ascii_strcasecmp(recorded, key);
}

char *vp_identity_mismatch(const VpIdentity *identity, const VpElfFile *file)
{
    if (vp_identity_has_build_id(identity)) {
        if (ids_match(identity->build_id, file->build_id))
            return NULL;
        return g_strdup_printf("its build id is %s, not %s",
                               *file->build_id ? file->build_id : "missing", identity->build_id);
    }
    if (!identity->size) {
        gboolean differs = identity->arch != VP_ARCH_UNKNOWN && identity->arch != file->arch;
        return differs ? g_strdup("it is for another architecture") : NULL;
    }
    if (file->size != identity->size)
        return g_strdup_printf("its size is %zu, not %" G_GUINT64_FORMAT, file->size,
                               identity->size);
    guint32 crc = vp_elf_file_crc(file);
    return crc == identity->crc
               ? NULL
               : g_strdup_printf("its CRC-32 is %08x, not %08x", crc, identity->crc);
}
