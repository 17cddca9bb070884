#include "model/batch.h"

const char *bucket_status_name(enum bucket_status status)
{
    static const char *const names[] = {
        [BUCKET_NEW] = "new",
        [BUCKET_REGRESSED] = "regressed",
        [BUCKET_KNOWN] = "known",
        [BUCKET_IGNORED] = "ignored",
    };
    return names[status];
}
