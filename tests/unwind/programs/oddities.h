/* What oddities.c and its test agree on. */
#pragma once

/* The page to which the program copies some of its code, as if it had generated it. */
#define GENERATED_CODE 0x30000000
