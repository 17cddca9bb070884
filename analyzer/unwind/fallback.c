#include "unwind/fallback.h"

enum stop fallback_from_bad_pc(struct step *step)
{
    return step_from_entry(step, TRUST_CALL_SITE);
}

enum stop fallback_step(struct step *step, enum stop by_tables)
{
    if (by_tables == STOP_NO_UNWIND_INFO && place_lacks_binary(step->place))
        return STOP_MODULE_MISSING;
    return by_tables;
}
