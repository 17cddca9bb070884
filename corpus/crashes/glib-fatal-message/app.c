/* Logs a harmless message and then a fatal one, of the kind that the first argument names. */
#include <string.h>

enum { ERROR = 1 << 2, CRITICAL = 1 << 3, MESSAGE = 1 << 5 };

void g_log(const char *domain, int level, const char *format, ...);

static volatile int logged;

__attribute__((noinline)) void open_ledger(int level, int number)
{
    g_log("app", level, "ledger %d cannot be opened", number);
    logged++;
}

int main(int argc, char **argv)
{
    g_log("app", MESSAGE, "starting with %d arguments", argc);
    open_ledger(strcmp(argv[1], "error") == 0 ? ERROR : CRITICAL, argc + 3);
    return 0;
}
