#include "vp-script-line.h"

#include "vp-profile.h"
#include "vp-script-marks.h"

/* Where columns are ambiguous, the widths that perf pads them to decide. Each counts the space
 * before it. */
enum {
    COMM_WIDTH = 16, /* where it is aligned right; no space comes before it */
    TID_WIDTH = 6,
    WIDEST_TID = 8,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 17,
    SECONDS_DIGITS = 5,
    MICROSECOND_DIGITS = 6,
    NANOSECOND_DIGITS = 9,
};

static gboolean is_number(VpSlice word, guint base)
{
    guint64 value;
    return vp_slice_to_number(word, base, &value);
}

static gboolean parse_id(VpSlice word, gint32 *id)
{
    guint64 value = G_MAXUINT32;
    if (!vp_slice_is(word, "-1") && !(vp_slice_to_number(word, 10, &value) && value <= G_MAXUINT32))
        return FALSE;
    *id = (gint32)value;
    return TRUE;
}

static gboolean parse_both_ids(VpSlice word, gint32 *pid, gint32 *tid)
{
    const char *slash = vp_slice_find(word, "/");
    gint32 first;
    if (!slash || !parse_id((VpSlice){word.at, slash}, &first) ||
        !parse_id((VpSlice){slash + 1, word.end}, tid))
        return FALSE;
    *pid = first;
    return TRUE;
}

static gboolean parse_cpu(VpSlice word, guint16 *cpu)
{
    if (vp_slice_length(word) < strlen("[000]") || *word.at != '[' || word.end[-1] != ']')
        return FALSE;
    VpSlice digits = {word.at + 1, word.end - 1};
    guint64 value = VP_CPU_UNKNOWN;
    if (!vp_slice_is(digits, "-01") && !vp_slice_to_number(digits, 10, &value))
        return FALSE;
    *cpu = MIN(value, VP_CPU_UNKNOWN);
    return TRUE;
}

/* Whether it can be the column just before the event's. */
static gboolean is_numeric_column(VpSlice word)
{
    gint32 id;
    guint16 cpu;
    return is_number(word, 10) || parse_both_ids(word, &id, &id) || parse_cpu(word, &cpu);
}

/* The number of decimals, or 0 if the word is no time. `after` is the rest of the line. */
static gsize parse_time(VpSlice word, VpSlice after, guint64 *time_ns)
{
    const char *point = vp_slice_drop(&word, ":") ? vp_slice_find(word, ".") : NULL;
    guint64 seconds, fraction;
    if (!point || !vp_slice_to_number((VpSlice){word.at, point}, 10, &seconds) ||
        !vp_slice_to_number((VpSlice){point + 1, word.end}, 10, &fraction))
        return 0;
    gsize decimals = (gsize)(word.end - point) - 1;
    if (decimals > NANOSECOND_DIGITS)
        return 0;
    /* The report_sample.py of 2017 drops the leading zeros of microseconds, and has tabs. */
    gsize places = vp_slice_starts(after, "\t") ? MAX(decimals, MICROSECOND_DIGITS) : decimals;
    for (; places < NANOSECOND_DIGITS; places++)
        fraction *= 10;
    *time_ns = seconds * G_USEC_PER_SEC * 1000 + fraction;
    return decimals;
}

/* The words that the other columns are found from. Each is empty if the line has none. */
typedef struct {
    VpSlice time;
    VpSlice event;
    VpSlice address; /* the last: that of the data, with -F +addr, comes before the code's */
    const char *first_address;
} Landmarks;

/* After an empty thread name, the tid has as much space before it as a period or an address. */
static gboolean is_nameless_tid(VpSlice word, const char *line_start)
{
    gssize column = word.end - line_start;
    return column >= COMM_WIDTH + TID_WIDTH && column <= COMM_WIDTH + WIDEST_TID &&
           vp_slice_is_empty(vp_slice_trim((VpSlice){line_start, word.at})) && is_number(word, 10);
}

static Landmarks find_landmarks(VpSlice line, guint64 *time_ns)
{
    Landmarks marks = {0};
    gboolean time_is_sure = FALSE, event_is_sure = FALSE;
    const char *start = line.at;
    VpSlice previous = {start, start};
    for (VpSlice word; word = vp_slice_take_word(&line), !vp_slice_is_empty(word);
         previous = word) {
        if (word.end - previous.end >= ADDRESS_WIDTH && is_number(word, 16) &&
            !is_nameless_tid(word, start)) {
            marks.address = word;
            marks.first_address = marks.first_address ? marks.first_address : word.at;
        }
        if (marks.first_address || time_is_sure || word.end[-1] != ':')
            continue;
        /* A thread's name can look like a time or an event, so a better fit replaces the first. */
        gsize decimals = parse_time(word, line, time_ns);
        if (decimals) {
            marks.time = word;
            time_is_sure = decimals >= MICROSECOND_DIGITS;
        } else if (!event_is_sure && (!marks.event.at || is_numeric_column(previous))) {
            marks.event = word;
            event_is_sure = is_numeric_column(previous);
        }
    }
    return marks;
}

/* The width of the last word, from the end of the one before; 0 if it fills the name's column. */
static gsize last_width(VpSlice text, VpSlice *word, VpSlice *before)
{
    *word = vp_slice_take_last_word(&text);
    *before = text;
    VpSlice previous = vp_slice_take_last_word(&text);
    gsize width = (gsize)(word->end - previous.end);
    if (!vp_slice_is_empty(previous))
        return width;
    return width == COMM_WIDTH ? 0 : width + 1;
}

/* For a line without a time, where the period follows the tid. */
static void take_period(VpSlice *left, VpHeading *heading)
{
    VpSlice word, before;
    if (last_width(*left, &word, &before) > PERIOD_WIDTH && !is_nameless_tid(word, left->at) &&
        vp_slice_to_number(word, 10, &heading->period)) {
        heading->columns |= VP_COLUMN_PERIOD;
        *left = before;
    }
}

static gboolean is_made_of(VpSlice word, const char *characters)
{
    for (const char *c = word.at; c < word.end; c++)
        if (!strchr(characters, *c))
            return FALSE;
    return !vp_slice_is_empty(word);
}

/* The date and time of -F +tod, and the letters of -F +misc. */
static void drop_unused_columns(VpSlice *left)
{
    VpSlice rest = *left, word = vp_slice_take_last_word(&rest);
    if (vp_slice_find(word, ":") && is_made_of(word, "0123456789:.") &&
        is_made_of(vp_slice_take_last_word(&rest), "0123456789-"))
        *left = rest;
    rest = *left;
    word = vp_slice_take_last_word(&rest);
    gboolean is_padded = vp_slice_starts((VpSlice){word.end, left->end}, "  ");
    if (is_padded && is_made_of(word, "KUHGgMESp") &&
        is_numeric_column(vp_slice_take_last_word(&(VpSlice){rest.at, rest.end})))
        *left = rest;
}

static void take_thread(VpSlice left, gboolean is_padded, const VpHeading *first,
                        VpHeading *heading)
{
    /* In a line that has perf's padding, a number without any is part of the name. */
    gboolean may_be_narrow = first ? (first->columns & VP_COLUMN_TID) != 0 : !is_padded;
    VpSlice word, before;
    drop_unused_columns(&left);
    last_width(left, &word, &before);
    if (parse_cpu(word, &heading->cpu))
        left = before;
    gsize width = last_width(left, &word, &before);
    if (((may_be_narrow || !first || width > TID_WIDTH + 1) &&
         parse_both_ids(word, &heading->pid, &heading->tid)) ||
        ((may_be_narrow || width >= TID_WIDTH) && parse_id(word, &heading->tid))) {
        heading->columns |= VP_COLUMN_TID;
        left = before;
    }
    heading->comm = vp_slice_trim(left);
}

/* What follows the time: a period, an event, or both. */
static VpSlice take_after_time(VpSlice right, VpHeading *heading)
{
    VpSlice rest = right, word = vp_slice_take_word(&rest);
    if (word.end - right.at < ADDRESS_WIDTH && vp_slice_to_number(word, 10, &heading->period)) {
        heading->columns |= VP_COLUMN_PERIOD;
        heading->is_spacer = vp_slice_is(word, VP_SCRIPT_SPACER_PERIOD);
        right = rest;
        word = vp_slice_take_word(&rest);
    }
    if (!vp_slice_drop(&word, ":"))
        return right;
    heading->event = word;
    heading->columns |= VP_COLUMN_EVENT;
    return rest;
}

/* Tools that imitate perf do not pad the address. */
static gboolean is_whole_frame(VpSlice text)
{
    VpFrameLine frame;
    return vp_frame_line_parse(text, &frame) && !vp_slice_is_empty(frame.binary);
}

/* For a line without two spaces in a row: whether perf would have padded its time or its period. A
 * web page or a mail may have taken that out. */
static gboolean is_squeezed(VpSlice line, VpSlice time)
{
    if (!time.at)
        return FALSE;
    VpSlice period = vp_slice_take_word(&(VpSlice){time.end, line.end});
    return vp_slice_find(time, ".") - time.at < SECONDS_DIGITS ||
           (is_number(period, 10) && vp_slice_length(period) < PERIOD_WIDTH);
}

VpHeading vp_heading_parse(VpSlice line, const VpHeading *first)
{
    VpHeading heading = {.pid = -1, .tid = -1, .cpu = VP_CPU_UNKNOWN, .period = 1};
    Landmarks marks = find_landmarks(line, &heading.time_ns);
    VpSlice left = {line.at, marks.first_address ? marks.first_address : line.end};
    VpSlice right = {line.end, line.end};
    if (marks.time.at) {
        heading.columns |= VP_COLUMN_TIME;
        left.end = marks.time.at;
        right = take_after_time((VpSlice){marks.time.end, line.end}, &heading);
    } else {
        if (marks.event.at) {
            heading.columns |= VP_COLUMN_EVENT;
            heading.event = (VpSlice){marks.event.at, marks.event.end - 1};
            left.end = marks.event.at;
            right.at = marks.event.end;
        }
        take_period(&left, &heading);
    }

    /* A time or an id that fills its column leaves only the space after the last column. */
    gboolean is_padded =
        vp_slice_find(line, "  ") || (!is_squeezed(line, marks.time) &&
                                      (vp_slice_starts(line, " ") || vp_slice_ends(line, " ")));
    take_thread(left, is_padded, first, &heading);

    if (marks.address.at || is_whole_frame(right)) {
        heading.columns |= VP_COLUMN_FRAME;
        heading.frame = marks.address.at ? (VpSlice){marks.address.at, line.end} : right;
    }
    return heading;
}

/* Takes " (binary)" off the end, with any columns after it. A symbol can end in parentheses too,
 * and a path can hold them. */
static VpSlice take_binary(VpSlice *text)
{
    const char *close = vp_slice_find_last(*text, ")");
    VpSlice before = {text->at, close ? close : text->at};
    const char *open = vp_slice_find_last(before, " (/");
    if (!open)
        open = vp_slice_find_last(before, " ([");
    if (!open && close && close + 1 == text->end) {
        open = vp_slice_find_last(before, " (");
        for (const char *c = open ? open + 2 : close; c < close; c++)
            if (strchr("(),*&<>", *c))
                open = NULL;
    }
    if (!open)
        return (VpSlice){text->end, text->end};
    text->end = open;
    return (VpSlice){open + 2, close};
}

static gboolean take_offset(VpSlice *text, guint64 *offset)
{
    const char *plus = vp_slice_find_last(*text, "+0x");
    if (!plus || !vp_slice_to_number((VpSlice){plus + strlen("+0x"), text->end}, 16, offset))
        return FALSE;
    text->end = plus;
    return TRUE;
}

gboolean vp_frame_line_parse(VpSlice text, VpFrameLine *frame)
{
    *frame = (VpFrameLine){0};
    text = vp_slice_trim(text);
    if (!vp_slice_to_number(vp_slice_take_word(&text), 16, &frame->address))
        return FALSE;
    frame->inlined = vp_slice_drop(&text, " (inlined)");
    if (!frame->inlined || vp_slice_find(text, " (/"))
        frame->binary = take_binary(&text);
    guint64 offset = 0;
    take_offset(&frame->binary, &offset);
    frame->symbol = vp_slice_trim(text);
    if (take_offset(&frame->symbol, &offset) && offset <= frame->address)
        frame->function_address = frame->address - offset;
    return TRUE;
}

gboolean vp_source_line_parse(VpSlice text, VpSourceLine *source)
{
    *source = (VpSourceLine){0};
    if (!vp_slice_starts(text, "  ") || vp_slice_starts(text, "   "))
        return FALSE;
    text = vp_slice_trim(text);
    source->inlined = vp_slice_drop(&text, " (inlined)") || vp_slice_drop(&text, "(inlined)");
    const char *colon = vp_slice_find_last(text, ":");
    guint64 line = 0;
    if (colon && vp_slice_to_number((VpSlice){colon + 1, text.end}, 10, &line)) {
        if (line > 0 && line <= G_MAXUINT32)
            *source = (VpSourceLine){{text.at, colon}, line, source->inlined};
        return TRUE;
    }
    /* Without line tables it is "binary[address]" or "symbol+offset". */
    const char *plus = vp_slice_find_last(text, "+");
    return source->inlined || vp_slice_is_empty(text) || vp_slice_ends(text, "]") ||
           (plus && is_number((VpSlice){plus + 1, text.end}, 10));
}
