#include "vp-process-name.h"

#include "vp-proc.h"

#include <ctype.h>
#include <string.h>

enum {
    LEAST_PART = 3,
    LETTERS_A_SLIP = 4,
};

bool vp_process_name_matches(const char *wanted, const char *name, const char *executable)
{
    return strncmp(wanted, name, VP_COMM_SIZE - 1) == 0 || strcmp(wanted, executable) == 0 ||
           strcmp(wanted, basename(executable)) == 0;
}

/* Levenshtein's, ignoring case, over as much as the kernel keeps of a name. */
static unsigned distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, VP_COMM_SIZE - 1), b_length = strnlen(b, VP_COMM_SIZE - 1);
    unsigned row[VP_COMM_SIZE];
    for (unsigned j = 0; j < VP_COMM_SIZE; j++)
        row[j] = j;
    for (unsigned i = 0; i < a_length; i++) {
        unsigned diagonal = row[0]++;
        for (unsigned j = 0; j < b_length; j++) {
            unsigned replace =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = VP_MIN(replace, VP_MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[b_length];
}

bool vp_process_name_is_near(const char *wanted, const char *name)
{
    size_t length = strnlen(wanted, VP_COMM_SIZE - 1);
    return (length >= LEAST_PART && strstr(name, wanted)) ||
           distance(wanted, name) <= VP_MAX(length / LETTERS_A_SLIP, 1);
}
