/* Goes through the members of one tar, zip, deb or rpm file in order. */
#ifndef COREWISE_ARCHIVE_READER_H
#define COREWISE_ARCHIVE_READER_H

#include <sys/types.h>

#include "base/error.h"
#include "base/file.h"

/* Its strings last until the next one is read. */
struct member_header {
    const char *name; /* NULL after the last member */
    mode_t type;      /* as in S_IFMT */
    const char *symbolic_link, *hard_link;
    uint64_t size;      /* 0 where a zip gives it only after the data */
    uint64_t data_size; /* without its holes */
    uint64_t offset;    /* of its bytes, if they lie in the file as they are; or 0 */
};

struct member_reader;

/* Has a descriptor of its own, and borrows `path`. NULL on failure. */
struct member_reader *member_reader_open(struct file_span file, const char *path,
                                         struct error *err);
void member_reader_close(struct member_reader *reader);
SCOPED_POINTER(member_reader_close, struct member_reader)

/* Whether passing over a member costs as much as reading it. */
bool member_reader_is_sequential(const struct member_reader *reader);

bool member_reader_next(struct member_reader *reader, struct member_header *header,
                        struct error *err);
/* The member's first bytes. Once a member, and before member_reader_copy(). */
bool member_reader_head(struct member_reader *reader, struct bytes *head, struct error *err);
/* Writes the member sparsely at `to->start`, leaving out what lies between its head and `from`.
 * `to->size` becomes how far it got, even on failure. */
bool member_reader_copy(struct member_reader *reader, uint64_t from, struct file_span *to,
                        struct error *err);

#endif
