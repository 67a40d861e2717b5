/*     usual tick    read plan plan draw
 *     stretch       read read plan plan plan plan draw draw | read read plan plan plan ...
 *
 * Of the places that nearly every tick is seen in, the pair is taken that is seen most often and
 * was never out of order. */
#include "vp-loop-landmarks.h"

#define LEAST_SEEN 0.9

enum {
    MOST_PLACES = 16,
    LEAST_TICKS = 5,
};

/* A place in one tick. */
typedef struct {
    gboolean is_seen;
    double before, after; /* the tick's time before its first visit, and after its last */
    guint32 first, last;
} Span;

typedef struct {
    guint in_order, out_of_order;
    double before, after; /* sums over the former */
} Pair;

/* Those with the most visits, and at least as many as would make a landmark. */
static guint list_places(const VpVisits *visits, guint ticks, guint32 places[MOST_PLACES])
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint32 i = 0; i < visits->len; i++) {
        gpointer key = GUINT_TO_POINTER(visits->at[i].place);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, key));
        if (key)
            g_hash_table_insert(counts, key, GUINT_TO_POINTER(count + 1));
    }
    guint count = 0;
    for (; count < MOST_PLACES; count++) {
        GHashTableIter each;
        gpointer key, seen, best = NULL;
        guint most = 0;
        for (g_hash_table_iter_init(&each, counts); g_hash_table_iter_next(&each, &key, &seen);) {
            best = GPOINTER_TO_UINT(seen) > most ? key : best;
            most = MAX(most, GPOINTER_TO_UINT(seen));
        }
        if (most < LEAST_SEEN * ticks)
            break;
        places[count] = GPOINTER_TO_UINT(best);
        g_hash_table_remove(counts, best);
    }
    return count;
}

static Span find_span(const VpVisit *visits, guint32 count, guint32 place)
{
    Span span = {0};
    for (guint32 i = 0; i < count; i++) {
        if (visits[i].place == place)
            span = (Span){TRUE, span.before, 0, span.is_seen ? span.first : i, i};
        else
            *(span.is_seen ? &span.after : &span.before) += visits[i].to - visits[i].from;
    }
    return span;
}

static void count_pair(Pair *pair, const Span *first, const Span *second)
{
    if (!first->is_seen || !second->is_seen)
        return;
    if (first->last >= second->first) {
        pair->out_of_order++;
        return;
    }
    pair->in_order++;
    pair->before += first->before;
    pair->after += second->after;
}

VpLandmarks vp_landmarks_find(const VpVisits *visits, const GArray *ends)
{
    guint32 places[MOST_PLACES];
    guint count = ends->len >= LEAST_TICKS ? list_places(visits, ends->len, places) : 0;
    Pair pairs[MOST_PLACES * MOST_PLACES] = {0};
    for (guint32 tick = 0, from = 0; tick < ends->len && count; tick++) {
        guint32 to = g_array_index(ends, guint32, tick);
        Span spans[MOST_PLACES];
        for (guint i = 0; i < count; i++)
            spans[i] = find_span(visits->at + from, to - from, places[i]);
        for (guint i = 0; i < count * count; i++)
            count_pair(&pairs[i], &spans[i / count], &spans[i % count]);
        from = to;
    }
    VpLandmarks best = {0};
    const Pair *best_pair = NULL;
    for (guint i = 0; i < count * count; i++) {
        const Pair *pair = &pairs[i];
        double between = pair->before + pair->after;
        if (pair->out_of_order || pair->in_order < LEAST_SEEN * ends->len)
            continue;
        /* The less that lies between them, the better a turn's start is known. */
        if (best_pair && (VP_COMPARE(pair->in_order, best_pair->in_order)
                              ?: VP_COMPARE(best_pair->before + best_pair->after, between)) <= 0)
            continue;
        best_pair = pair;
        best = (VpLandmarks){places[i / count], places[i % count],
                             between > 0 ? pair->after / between : 0.5};
    }
    return best;
}

/* The moment so far through the visits between these two. */
static double find_moment(const VpVisit *second, const VpVisit *first, double part)
{
    double left = 0;
    for (const VpVisit *visit = second + 1; visit < first; visit++)
        left += part * (visit->to - visit->from);
    for (const VpVisit *visit = second + 1; visit < first; visit++) {
        if (left <= visit->to - visit->from)
            return visit->from + left;
        left -= visit->to - visit->from;
    }
    return first->from;
}

void vp_landmarks_cut(const VpLandmarks *landmarks, const VpVisits *visits, GArray *starts)
{
    const VpVisit *second = NULL;
    for (guint32 i = 0; i < visits->len && landmarks->first; i++) {
        const VpVisit *visit = &visits->at[i];
        if (visit->place == landmarks->second) {
            second = visit;
        } else if (visit->place == landmarks->first && second) {
            double start = find_moment(second, visit, landmarks->ending);
            g_array_append_val(starts, start);
            second = NULL;
        }
    }
}
