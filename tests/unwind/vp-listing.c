#include "vp-listing.h"

#include "vp-test.h"

/* "  1e0a4:\tf8d3 2004 \tldr.w\tr2, [r3, #4]" */
static void add_instruction(VpListing *listing, VpListed listed, char *line)
{
    char *encoding;
    listed.addr = strtoul(line, &encoding, 16);
    char *text = g_str_has_prefix(encoding, ":\t") ? strchr(encoding + 2, '\t') : NULL;
    if (!text || text[1] == '.')
        return;
    encoding += 2;
    listed.thumb = encoding[4] == ' ';
    listed.size = listed.thumb && encoding[5] == ' ' ? 2 : 4;
    listed.text = text + 1;
    g_array_append_val(listing->instructions, listed);
}

VpListing *vp_listing_new(const char *path)
{
    VpListing *listing = g_new(VpListing, 1);
    listing->disassembly = vp_test_output("arm-linux-gnueabihf-objdump", "-d", path);
    listing->instructions = g_array_new(FALSE, FALSE, sizeof(VpListed));

    VpListed listed = {0};
    char *rest = listing->disassembly;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *name = g_ascii_isxdigit(*line) ? strchr(line, '<') : NULL;
        if (name) {
            listed.function_addr = strtoul(line, NULL, 16);
            listed.function = g_strdelimit(name + 1, ">", '\0');
        } else if (*line == ' ') {
            add_instruction(listing, listed, line);
        }
    }
    return listing;
}

void vp_listing_free(VpListing *listing)
{
    g_free(listing->disassembly);
    g_array_unref(listing->instructions);
    g_free(listing);
}
