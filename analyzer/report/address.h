/* The output of `corewise addr`. */
#ifndef COREWISE_REPORT_ADDRESS_H
#define COREWISE_REPORT_ADDRESS_H

#include "base/text.h"
#include "model/address.h"
#include "model/crash.h"

/* `crash` gives the warnings. */
void render_addresses_text(const struct address_record *records, size_t count,
                           const struct crash *crash, struct text *out);
void render_addresses_json(const struct address_record *records, size_t count,
                           const struct crash *crash, struct text *out);

#endif
