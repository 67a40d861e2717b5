#include "vp-adb-key.h"

#include "vp-error.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

enum {
    KEY_BITS = 2048,
    KEY_BYTES = KEY_BITS / 8,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BN_CTX, BN_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY_CTX, EVP_PKEY_CTX_free)

/* The public key as devices want it, ready for Montgomery multiplication. Little-endian. */
typedef struct {
    guint32 words;
    guint32 negated_inverse; /* -1/n mod 2^32 */
    guint8 modulus[KEY_BYTES];
    guint8 r_squared[KEY_BYTES]; /* 2^4096 mod n */
    guint32 exponent;
} PublicKey;
G_STATIC_ASSERT(sizeof(PublicKey) == 524);

struct VpAdbKey {
    EVP_PKEY *pair;
    PublicKey public;
};

static gboolean derive_public_key(const EVP_PKEY *pair, PublicKey *public)
{
    g_autoptr(BN_CTX) context = BN_CTX_new();
    g_autoptr(BIGNUM) n = NULL;
    g_autoptr(BIGNUM) e = NULL;
    g_autoptr(BIGNUM) r_squared = BN_new();
    g_autoptr(BIGNUM) word = BN_new();
    g_autoptr(BIGNUM) inverse = BN_new();
    if (!EVP_PKEY_get_bn_param(pair, OSSL_PKEY_PARAM_RSA_N, &n) ||
        !EVP_PKEY_get_bn_param(pair, OSSL_PKEY_PARAM_RSA_E, &e) || BN_num_bits(n) != KEY_BITS ||
        !BN_set_bit(r_squared, 2 * KEY_BITS) || !BN_mod(r_squared, r_squared, n, context) ||
        !BN_set_bit(word, 32) || !BN_mod_inverse(inverse, n, word, context))
        return FALSE;
    public->words = KEY_BYTES / 4;
    public->negated_inverse = 0 - (guint32)BN_get_word(inverse);
    public->exponent = (guint32)BN_get_word(e);
    BN_bn2lebinpad(n, public->modulus, KEY_BYTES);
    BN_bn2lebinpad(r_squared, public->r_squared, KEY_BYTES);
    return TRUE;
}

static VpAdbKey *key_new_take(EVP_PKEY *pair)
{
    g_autoptr(VpAdbKey) key = g_new0(VpAdbKey, 1);
    key->pair = pair;
    return pair && derive_public_key(pair, &key->public) ? g_steal_pointer(&key) : NULL;
}

static gpointer fail_in_library(GError **error, const char *action)
{
    char reason[256];
    ERR_error_string_n(ERR_get_error(), reason, sizeof reason);
    return vp_fail_null(error, G_IO_ERROR_FAILED, "Cannot %s: %s", action, reason);
}

VpAdbKey *vp_adb_key_load(const char *path)
{
    g_autoptr(BIO) file = BIO_new_file(path, "r");
    char no_passphrase[] = ""; /* else the library would ask on the terminal */
    VpAdbKey *key =
        file ? key_new_take(PEM_read_bio_PrivateKey(file, NULL, NULL, no_passphrase)) : NULL;
    ERR_clear_error();
    return key;
}

VpAdbKey *vp_adb_key_create(const char *path, GError **error)
{
    g_autoptr(VpAdbKey) key = key_new_take(EVP_RSA_gen(KEY_BITS));
    g_autoptr(BIO) memory = BIO_new(BIO_s_secmem());
    if (!key || !PEM_write_bio_PrivateKey(memory, key->pair, NULL, NULL, 0, NULL, NULL))
        return fail_in_library(error, "make an ADB key");
    char *pem = NULL;
    long size = BIO_get_mem_data(memory, &pem);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    if (!g_file_set_contents_full(path, pem, size, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
        return NULL;
    return g_steal_pointer(&key);
}

void vp_adb_key_free(VpAdbKey *key)
{
    EVP_PKEY_free(key->pair);
    g_free(key);
}

/* The token is not hashed: it takes the place of a SHA-1 digest. */
GBytes *vp_adb_key_sign(const VpAdbKey *key, GBytes *token, GError **error)
{
    g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new(key->pair, NULL);
    guint8 signature[KEY_BYTES];
    size_t size = sizeof signature;
    if (EVP_PKEY_sign_init(context) <= 0 ||
        EVP_PKEY_CTX_set_rsa_padding(context, RSA_PKCS1_PADDING) <= 0 ||
        EVP_PKEY_CTX_set_signature_md(context, EVP_sha1()) <= 0 ||
        EVP_PKEY_sign(context, signature, &size, g_bytes_get_data(token, NULL),
                      g_bytes_get_size(token)) <= 0)
        return fail_in_library(error, "sign the device's token");
    return g_bytes_new(signature, size);
}

char *vp_adb_key_format_public(const VpAdbKey *key)
{
    g_autofree char *text = g_base64_encode((const guchar *)&key->public, sizeof key->public);
    return g_strdup_printf("%s %s@%s", text, g_get_user_name(), g_get_host_name());
}
