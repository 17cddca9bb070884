/* The object that an expression names. */
#ifndef COREWISE_VALUES_EVALUATE_H
#define COREWISE_VALUES_EVALUATE_H

#include "names/formula.h"
#include "values/scope.h"

bool evaluate_formula(const struct scope *scope, const struct formula *formula,
                      struct object *object, struct formula_mistake *mistake);

#endif
