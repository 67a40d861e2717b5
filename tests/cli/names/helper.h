#pragma once

#include "burn.h"

APART static void helper(long ms)
{
    BURN(ms);
}
