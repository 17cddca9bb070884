#include <unistd.h>

volatile long calls;

const char *plugin_name(void)
{
    return "exporter";
}

void plugin_run(void (*finished)(void))
{
    finished();
    calls++;
}

void plugin_report(void)
{
    calls += getpid();
}
