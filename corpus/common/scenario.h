/* Runs one of a program's ways to crash, chosen by name.
 * usage: app SCENARIO [thread|handler|altstack]
 *   thread    in a second thread, with a stack of 256 KiB
 *   handler   under a crash handler that calls abort()
 *   altstack  under a crash handler on its own stack, which raises the signal again */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* A function that keeps its own frame, and whose arguments the compiler cannot foresee. */
#ifdef __clang__
#define OPAQUE __attribute__((noinline, disable_tail_calls, weak))
#else
#define OPAQUE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

struct scenario {
    const char *name;
    void (*run)(void);
};

static void abort_on_signal(int number)
{
    (void)number;
    abort();
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void install_handler(void (*handler)(int), int flags)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    static char memory[64 * 1024];
    stack_t stack = {memory, 0, sizeof memory};
    sigaltstack(&stack, NULL);

    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigaction(faults[i], &action, NULL);
}

static void *worker(void *scenario)
{
    ((const struct scenario *)scenario)->run();
    return NULL;
}

static void run_in_thread(const struct scenario *scenario)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 * 1024);
    pthread_create(&thread, &attributes, worker, (void *)scenario);
    pthread_join(thread, NULL);
}

/* The table ends with an empty row. Returns only if nothing crashed. */
static int run_scenario(const struct scenario *scenario, int argc, char **argv)
{
    const char *how = argc > 2 ? argv[2] : "";
    while (scenario->name && (argc < 2 || strcmp(scenario->name, argv[1]) != 0))
        scenario++;
    if (!scenario->name)
        return 2;
    if (strcmp(how, "handler") == 0)
        install_handler(abort_on_signal, 0);
    if (strcmp(how, "altstack") == 0)
        install_handler(raise_again, SA_ONSTACK);
    if (strcmp(how, "thread") == 0)
        run_in_thread(scenario);
    else
        scenario->run();
    return 1;
}
