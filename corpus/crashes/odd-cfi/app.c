/* usage: app pushes|expression|same-place|climbing|endless|ring */
#include "scenario.h"

void forgets_pushes(void (*)(void));
void computes_cfa(void (*)(void));
void is_own_caller(void (*)(void));
void climbs_for_ever(void (*)(void));
void loops_in_expression(void (*)(void));

OPAQUE void fault(void)
{
    *(volatile int *)0x10 = 1;
}

OPAQUE void close_ring(void **outer_record)
{
    *outer_record = __builtin_frame_address(0);
    fault();
}

/* Its saved frame pointer comes to point back at its callee's. */
OPAQUE void open_ring(void (*unused)(void))
{
    (void)unused;
    close_ring(__builtin_frame_address(0));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void (*)(void));
    } ways[] = {
        {"pushes", forgets_pushes},       {"expression", computes_cfa},
        {"same-place", is_own_caller},    {"climbing", climbs_for_ever},
        {"endless", loops_in_expression}, {"ring", open_ring},
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (argc > 1 && strcmp(argv[1], ways[i].name) == 0)
            ways[i].run(fault);
    return 1;
}
