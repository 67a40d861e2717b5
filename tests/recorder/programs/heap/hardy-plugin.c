#include <stdlib.h>

void borrow_block(void);

void borrow_block(void)
{
    void *volatile block = malloc(5000);
    free(block);
}
