// Code as users of easy-performance-analyzer write it.
#include <ezp.hpp>

int main()
{
    // clang-format off
    EZP_BEGIN_CONTROL
    EZP_START("OFF")
    EZP_END("OFF")

    EZP_ENABLE
    EZP_START("ALL")
    for (int i = 0; i < 3; i++) {
        EZP_START_SMOOTH("SMTH")
        EZP_END_SMOOTH("SMTH")
        EZP_START_SMOOTH("FACT")
        EZP_END_SMOOTH_FACTOR("FACT", 0.5f)
        EZP_START_OFFLINE("KEPT")
        EZP_END_OFFLINE("KEPT")
    }
    EZP_END("ALL")
    EZP_PRINT_OFFLINE
    EZP_CLEAR_OFFLINE
    EZP_PRINT_OFFLINE
    EZP_DISABLE
    // clang-format on
}
