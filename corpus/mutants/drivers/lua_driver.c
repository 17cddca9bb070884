#include "lauxlib.h"
#include "lualib.h"
#include "mut.h"
#include <stdio.h>

static const char *const jobs[] = {
    "rows = rows or {}\n"
    "for i = 1, n * 4 do rows[#rows + 1] = {id = i, name = 'customer ' .. i, tags = {i, 1.5}} end\n"
    "table.sort(rows, function(a, b) return a.name < b.name end)\n"
    "index = {} for _, r in ipairs(rows) do index[r.name] = r; r.tags = {r.name .. '!'} end\n"
    "for i = 1, n do index[table.remove(rows, 1).name] = nil end",

    "local parts = {}\n"
    "for i = 1, n * 3 do parts[i] = ('%s=%04d'):format(('k'):rep(i % 50), i) end\n"
    "text = table.concat(parts, ';'):gsub('%d+', function(d) return '<' .. d .. '>' end)\n"
    "for key in text:gmatch('(k+)=') do parts[key:upper()] = #key end",

    "local function counter() local last = {} return function(x) local was = last\n"
    "  last = {x, tostring(x)} return was[2] end end\n"
    "counters = counters or {} for i = 1, n do counters[i] = counters[i] or counter() end\n"
    "for round = 1, 9 do for i, c in ipairs(counters) do c(i * round) end end\n"
    "local function deep(k, ...) if k == 0 then return select('#', ...) end\n"
    "  return 1 + deep(k - 1, k, ...) end deep(n)",

    "local workers = {}\n"
    "for i = 1, n do workers[i] = coroutine.wrap(function(seed) local log = {}\n"
    "  while true do log[#log + 1] = coroutine.yield(function() return log, seed end) end end) "
    "end\n"
    "for round = 1, 5 do for i, w in ipairs(workers) do kept = w('job ' .. i .. round) end end\n"
    "for i = 1, n do pcall(error, {code = i}) end",

    "cache = cache or setmetatable({}, {__mode = 'k'})\n"
    "for i = 1, n do\n"
    "  local source = ('local a, b = ... return function() return a + %d, b .. \"x\" "
    "end'):format(i)\n"
    "  local f = load(string.dump(load(source)))\n"
    "  local object = setmetatable({}, {__index = function(_, k) return f(i, k)() end,\n"
    "                                   __gc = function(o) last = tostring(o.name) end})\n"
    "  cache[object] = {object.size}\n"
    "end",
};

int main(int argc, char **argv)
{
    int order[10];
    start(argc, argv, order, 10);
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    if (rnd(2))
        lua_gc(state, LUA_GCGEN, 0, 0);
    for (int i = 0; i < 10; i++) {
        lua_pushinteger(state, 8 + rnd(60));
        lua_setglobal(state, "n");
        if (luaL_dostring(state, jobs[order[i] % 5]))
            printf("script failed: %s\n", lua_tostring(state, -1));
    }
    lua_close(state);
    return 0;
}
