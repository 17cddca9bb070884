/* CMocka, with the headers that it needs before it. */
#ifndef COREWISE_SUPPORT_UNIT_H
#define COREWISE_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#endif
