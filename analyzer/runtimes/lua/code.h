/* What Lua 5.4's compiled functions say about their lines and names. */
#ifndef COREWISE_RUNTIMES_LUA_CODE_H
#define COREWISE_RUNTIMES_LUA_CODE_H

#include "process/process.h"

enum { LUA_FIRST_LINE = 44, LUA_CODE = 64, LUA_SOURCE = 112 }; /* in a prototype */

const char *lua_text(struct process *process, uint64_t string);
/* `pc` counts instructions. These give 0 or NULL where the prototype does not say. */
uint32_t lua_line(struct process *process, uint64_t prototype, uint64_t pc);
/* Of the function that the instruction calls. */
const char *lua_called_name(struct process *process, uint64_t prototype, uint64_t pc);
/* The global variable that holds a closure. */
const char *lua_global_name(struct process *process, uint64_t state, uint64_t closure);

#endif
