#include "mut.h"
#include <mujs.h>
#include <stdio.h>

static const char *const jobs[] = {
    "var rows = rows || [], index = {};"
    "for (var i = 0; i < n * 3; i++) rows.push({id: i, name: 'a customer called ' + i});"
    "rows.sort(function (a, b) { return a.name < b.name ? -1 : 1; });"
    "rows.forEach(function (r) { index[r.name] = r; }); rows.splice(1, n);"
    "for (var key in index) if (index[key].id % 3) delete index[key];",

    "var text = ''; for (var i = 0; i < n; i++) text += 'key' + i + '=' + i * 1.5 + ';';"
    "text = text.replace(/([a-z]+)(\\d+)=(?:\\d|\\.)*/g, function (m, a, b) { return b + a; });"
    "var parts = text.toUpperCase().split(/;/).join(encodeURIComponent(' & '));"
    "new RegExp('^(x|y{2,3})+$', 'i').exec('xyy');",

    "function counter() { var last = {}; return function (x) { return last = {x: x, was: last}; }; "
    "}"
    "var counters = []; for (var i = 0; i < n; i++) counters[i] = counter().bind(null, i);"
    "var results = counters.map(function (c) { return c(); });"
    "function deep(k) { return k ? deep(k - 1) + arguments.length : 0; } deep(n);",

    "var tree = {}; for (var i = 0; i < n; i++) tree['k' + i] = [i, 'v', {on: true, no: null}];"
    "Object.defineProperty(tree, 'size', {get: function () { return n; }, enumerable: true});"
    "tree = JSON.parse(JSON.stringify(tree, null, 2)); Object.keys(Object.create(tree));",

    "for (var i = 0; i < n; i++) { var f = new Function('a', 'b',"
    "  'out: for (;;) switch (a % 3) { case 0: throw new Error(b); default: break out; }' +"
    "  'with ({c: ' + i + '}) return a + c;');"
    "  try { f(i, 'no luck'); } catch (e) { var said = String(e); } finally { f = null; } }",
};

static void report(js_State *state, const char *message)
{
    (void)state, (void)message;
}

int main(int argc, char **argv)
{
    int order[10];
    start(argc, argv, order, 10);
    js_State *state = js_newstate(NULL, NULL, 0);
    js_setreport(state, report);
    for (int i = 0; i < 10; i++) {
        js_pushnumber(state, 8 + rnd(50));
        js_setglobal(state, "n");
        if (js_dostring(state, jobs[order[i] % 5]))
            puts("script failed");
        if (rnd(2))
            js_gc(state, 0);
    }
    js_freestate(state);
    return 0;
}
