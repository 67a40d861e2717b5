/* A command can be given its environment on its line, as in `env TOKEN=… program`. */
#pragma once

#include <stddef.h>
#include <string.h>

/* How much of an argument a recording may keep: all, or up to and with the = of the first NAME=
 * that starts a word in it. */
static inline size_t vp_length_before_value(const char *argument)
{
    static const char NAME[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    static const char BREAKS[] = " \t\n;(&|\"'`";
    for (const char *word = argument; *word; word += strspn(word, BREAKS)) {
        size_t length = strspn(word, NAME);
        if (length && word[length] == '=')
            return (size_t)(word - argument) + length + 1;
        word += strcspn(word, BREAKS);
    }
    return strlen(argument);
}

/* How much of a command's first argument a log may keep, as that may be a whole command line. */
static inline size_t vp_length_of_program(const char *argument)
{
    size_t before_value = vp_length_before_value(argument), word = strcspn(argument, " \t\n");
    return before_value < word ? before_value : word;
}
