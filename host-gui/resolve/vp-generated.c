/* An address has the name that its process gave it last. A process that has given it none has its
 * parent's as of the fork. Failing both it has the next name to come, as runtimes buffer their
 * maps or write them when they end. What was written before an exec names another program. */
#include "vp-generated.h"

#include "vp-table.h"

/* A file's time is that of the kernel's last tick, so a line can seem this much older than the
 * process that wrote it. */
#define FILE_TIME_ERROR_NS (12 * 1000 * 1000)

typedef struct {
    gint32 pid;
    guint64 time_ns;
} Writing;

struct VpGenerated {
    VpSymbolTable *table;
    VP_TABLE(Writing) writings; /* by the line's number, less one */
};

VpGenerated *vp_generated_new(void)
{
    VpGenerated *generated = g_new0(VpGenerated, 1);
    generated->table = vp_symbol_table_new();
    return generated;
}

void vp_generated_free(VpGenerated *generated)
{
    vp_symbol_table_free(generated->table);
    g_free(generated->writings.at);
    g_free(generated);
}

guint vp_generated_add(VpGenerated *generated, gint32 pid, guint64 time_ns, const char *text,
                       gsize size)
{
    Writing writing = {pid, time_ns};
    for (guint left = vp_symbol_table_add_perf_map(generated->table, text, size); left; left--)
        vp_table_add(generated->writings, writing);
    return generated->writings.len;
}

gboolean vp_generated_is_empty(const VpGenerated *generated)
{
    return generated->writings.len == 0;
}

const VpSymbol *vp_generated_line(const VpGenerated *generated, guint32 line)
{
    return vp_symbol_table_nth(generated->table, line);
}

/* The lines of one process on either side of a moment. */
typedef struct {
    guint32 last, next;
    guint64 last_ns, next_ns;
} Neighbours;

static Neighbours find_neighbours(const VpGenerated *generated, const GPtrArray *symbols,
                                  VpLife life, guint64 time_ns)
{
    Neighbours found = {.next_ns = G_MAXUINT64};
    for (guint i = 0; i < symbols->len; i++) {
        guint32 line = ((const VpSymbol *)symbols->pdata[i])->number;
        Writing writing = generated->writings.at[line - 1];
        if (writing.pid != life.pid || writing.time_ns >= life.end_ns ||
            writing.time_ns + FILE_TIME_ERROR_NS < life.start_ns)
            continue;
        if (writing.time_ns <= time_ns) {
            found.last = MAX(found.last, line);
            found.last_ns = MAX(found.last_ns, writing.time_ns);
        } else if (writing.time_ns < found.next_ns ||
                   (writing.time_ns == found.next_ns && line < found.next)) {
            found.next = line;
            found.next_ns = writing.time_ns;
        }
    }
    return found;
}

VpMeaning vp_generated_find(VpGenerated *generated, VpSpaces *spaces, gint32 pid, guint64 time_ns,
                            guint64 runtime_addr)
{
    g_autoptr(GPtrArray) symbols = vp_symbol_table_lookup_all(generated->table, runtime_addr);
    VpLife life = vp_spaces_life(spaces, pid, time_ns);
    Neighbours found = find_neighbours(generated, symbols, life, time_ns);
    VpMeaning meaning = {pid, MAX(life.start_ns, found.last_ns), MIN(life.end_ns, found.next_ns)};
    guint32 next = found.next;
    for (; !found.last && life.parent; life = *life.parent) {
        found = find_neighbours(generated, symbols, *life.parent, life.start_ns);
        next = next ? next : found.next;
    }
    meaning.line = found.last ? found.last : next;
    return meaning;
}
