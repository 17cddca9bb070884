/* Remembers, in the disk cache, the build IDs of the many files under --search. */
#ifndef COREWISE_LOCATE_ID_MEMO_H
#define COREWISE_LOCATE_ID_MEMO_H

#include "base/map.h"
#include "base/strings.h"
#include "base/text.h"

/* Start from {0}. */
struct id_memo {
    char name[64];
    struct map known;   /* by a file's stamp: what was noted of it */
    struct text latest; /* what this run has seen */
    size_t learned;
};

void id_memo_load(struct id_memo *memo, const char *kind, struct string_list folders,
                  struct arena *arena);
/* Changes when the file does; 0 if it is no regular file. */
uint64_t id_memo_stamp(const char *path);
void id_memo_note(struct id_memo *memo, uint64_t stamp, const char *id);
/* Saves it, if that will spare a later run much work. */
void id_memo_close(struct id_memo *memo);

#endif
