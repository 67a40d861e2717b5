#include "vp-track-kind.h"

const VpTrackKind VP_TRACK_KINDS[VP_TRACK_KIND_COUNT] = {
    [VP_TRACK_LOAD] = {"CPU load", "core", VP_UNIT_PER_MILLE, 2, VP_LEVEL_ADDS_UP},
    [VP_TRACK_FREQUENCY] = {"Frequency", "core", VP_UNIT_KILOHERTZ, 3, VP_LEVEL_OFTEN_EQUAL},
    [VP_TRACK_ONLINE] = {"Cores online", "core", VP_UNIT_COUNT, 2, VP_LEVEL_ADDS_UP},
    [VP_TRACK_TEMPERATURE] = {"Temperature", "sensor", VP_UNIT_MILLICELSIUS, 5,
                              VP_LEVEL_NAMED | VP_LEVEL_NO_ZERO},
    [VP_TRACK_MEMORY] = {"Memory", "process", VP_UNIT_KIBIBYTES, 7, VP_LEVEL_NAMED},
    [VP_TRACK_COUNTER] = {"Counter", "process", VP_UNIT_COUNT, 1, VP_LEVEL_OF_PROGRAM},
    [VP_TRACK_FREQUENCY_LIMIT] = {NULL, "limit of core", VP_UNIT_KILOHERTZ, .flags = VP_LEVEL_LIMIT,
                                  .limited = VP_TRACK_FREQUENCY},
    [VP_TRACK_CALIBRATION] = {NULL, "core", VP_UNIT_NANOSECONDS},
    [VP_TRACK_RESIDENT_HEAP] = {"Heap", "process", VP_UNIT_KIBIBYTES, 1, VP_LEVEL_LAYER},
    [VP_TRACK_RESIDENT_STACKS] = {"Stacks", "process", VP_UNIT_KIBIBYTES, 3, VP_LEVEL_LAYER},
    [VP_TRACK_RESIDENT_FILES] = {"Files", "process", VP_UNIT_KIBIBYTES, 4, VP_LEVEL_LAYER},
    [VP_TRACK_RESIDENT_REST] = {"The rest", "process", VP_UNIT_KIBIBYTES, 2, VP_LEVEL_LAYER},
    [VP_TRACK_AVAILABLE] = {NULL, "machine", VP_UNIT_KIBIBYTES},
};
