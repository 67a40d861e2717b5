#include "old-adbd.h"

#include <openssl/bn.h>

enum {
    KEY_BYTES = 256
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BN_CTX, BN_CTX_free)

typedef struct {
    guint32 words;
    guint32 negated_inverse;
    guint8 modulus[KEY_BYTES];
    guint8 r_squared[KEY_BYTES];
    guint32 exponent;
} PublicKey;

/* PKCS #1 v1.5, with the token in the place of a SHA-1 digest. */
static void pad(const guint8 *token, guint8 block[KEY_BYTES])
{
    static const guint8 sha1[] = {0, 0x30, 0x21, 0x30, 9, 6, 5, 0x2b, 14, 3, 2, 0x1a, 5, 0, 4, 20};
    memset(block, 0xff, KEY_BYTES);
    block[0] = 0;
    block[1] = 1;
    memcpy(block + KEY_BYTES - TOKEN_SIZE - sizeof sha1, sha1, sizeof sha1);
    memcpy(block + KEY_BYTES - TOKEN_SIZE, token, TOKEN_SIZE);
}

static gboolean signed_by(const char *line, const guint8 *token, const guint8 *signature)
{
    g_autofree char *text = g_strndup(line, strcspn(line, " "));
    gsize size = 0;
    g_autofree PublicKey *key = (PublicKey *)g_base64_decode(text, &size);
    require(size == sizeof *key && key->words == KEY_BYTES / 4, "a public key is 524 bytes");

    g_autoptr(BN_CTX) context = BN_CTX_new();
    g_autoptr(BIGNUM) modulus = BN_lebin2bn(key->modulus, KEY_BYTES, NULL);
    g_autoptr(BIGNUM) exponent = BN_lebin2bn((const guint8 *)&key->exponent, 4, NULL);
    g_autoptr(BIGNUM) value = BN_bin2bn(signature, KEY_BYTES, NULL);
    guint8 block[KEY_BYTES], expected[KEY_BYTES];
    BN_mod_exp(value, value, exponent, modulus, context);
    BN_bn2binpad(value, block, KEY_BYTES);
    pad(token, expected);
    return memcmp(block, expected, KEY_BYTES) == 0;
}

gboolean auth_verify(const char *keys_file, const guint8 *token, const guint8 *signature,
                     gsize size)
{
    require(size == KEY_BYTES, "a signature is 256 bytes");
    g_autofree char *keys = NULL;
    if (!g_file_get_contents(keys_file, &keys, NULL, NULL))
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(keys, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line && signed_by(*line, token, signature))
            return TRUE;
    }
    return FALSE;
}
