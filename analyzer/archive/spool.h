/* Unpacking the members of a tree. Nothing outside archive/ includes this. */
#ifndef COREWISE_ARCHIVE_SPOOL_H
#define COREWISE_ARCHIVE_SPOOL_H

#include "archive/reader.h"
#include "archive/tree.h"

/* A reader at the first member. NULL on failure. */
struct member_reader *spool_start_pass(const struct member_list *listing, struct error *err);
void spool_end_pass(struct archive_tree *tree);
/* Unpacks the member that `reader` is at: whole, or else only what a log needs. */
bool spool_member(struct archive_member *member, struct member_reader *reader,
                  enum member_place place, struct error *err);
/* Whether it is a binary or a debug file of a module that is expected. */
bool spool_is_wanted(const struct archive_member *member);
/* Keeps the first. Returns false. */
bool spool_fail(struct archive_tree *tree, const struct error *failure);

#endif
