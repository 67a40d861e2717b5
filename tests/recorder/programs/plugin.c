/* A library for the workload to load while it is being recorded. */

void plugin_burn(void);

void plugin_burn(void)
{
    for (volatile int i = 0; i < 100000; i++)
        ;
}
