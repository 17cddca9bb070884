/* Uses a library that has been unloaded, or whose file has been overwritten. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/mman.h>

#include "scenario.h"

static void *plugin;
volatile long sink;

static void *load(const char *path, const char *name)
{
    plugin = dlopen(path, RTLD_NOW);
    return dlsym(plugin, name);
}

static void run_plugin(void (*finished)(void))
{
    ((void (*)(void (*)(void)))load("./plugin.so.1.0.0", "plugin_run"))(finished);
    sink++;
}

OPAQUE void unload(void)
{
    dlclose(plugin);
}

OPAQUE void unload_and_allocate(void)
{
    dlclose(plugin);
    for (int i = 0; i < 200; i++)
        sink = (long)calloc(1, 100);
}

OPAQUE void unload_and_map(void)
{
    dlclose(plugin);
    for (int i = 0; i < 32; i++)
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void return_into(void)
{
    run_plugin(unload);
}

static void record_lost(void)
{
    run_plugin(unload_and_allocate);
}

static void place_reused(void)
{
    run_plugin(unload_and_map);
}

static void stale_name(void)
{
    const char *name = ((const char *(*)(void))load("./plugin.so.1.0.0", "plugin_name"))();
    unload();
    sink = *name;
}

static void copied_over(void)
{
    sink = system("cp plugin.so.1.0.0 live.so");
    void (*report)(void) = (void (*)(void))load("./live.so", "plugin_report");
    sink = system("cp plugin.so.1.0.0 live.so");
    report();
    sink++;
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"return-into", return_into}, {"record-lost", record_lost}, {"place-reused", place_reused},
        {"stale-name", stale_name},   {"copied-over", copied_over}, {0},
    };
    return run_scenario(scenarios, argc, argv);
}
