#include "model/signal.h"

#include "base/strings.h"

/* Indexed by number, as in the kernel's asm-generic/signal.h and asm-generic/siginfo.h. */
static const char *const names[] = {
    NULL,        "SIGHUP",  "SIGINT",    "SIGQUIT", "SIGILL",   "SIGTRAP", "SIGABRT", "SIGBUS",
    "SIGFPE",    "SIGKILL", "SIGUSR1",   "SIGSEGV", "SIGUSR2",  "SIGPIPE", "SIGALRM", "SIGTERM",
    "SIGSTKFLT", "SIGCHLD", "SIGCONT",   "SIGSTOP", "SIGTSTP",  "SIGTTIN", "SIGTTOU", "SIGURG",
    "SIGXCPU",   "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO",   "SIGPWR",  "SIGSYS",
};

/* Codes 0, -1, -2 and so on, which any signal can have. */
static const char *const sender_codes[] = {"SI_USER",    "SI_QUEUE", "SI_TIMER", "SI_MESGQ",
                                           "SI_ASYNCIO", "SI_SIGIO", "SI_TKILL"};

/* Codes 1, 2, 3 and so on. */
static const struct {
    const char *signal;
    const char *codes[15];
} fault_codes[] = {
    {"SIGILL",
     {"ILL_ILLOPC", "ILL_ILLOPN", "ILL_ILLADR", "ILL_ILLTRP", "ILL_PRVOPC", "ILL_PRVREG",
      "ILL_COPROC", "ILL_BADSTK", "ILL_BADIADDR"}},
    {"SIGFPE",
     {"FPE_INTDIV", "FPE_INTOVF", "FPE_FLTDIV", "FPE_FLTOVF", "FPE_FLTUND", "FPE_FLTRES",
      "FPE_FLTINV", "FPE_FLTSUB", [13] = "FPE_FLTUNK", "FPE_CONDTRAP"}},
    {"SIGSEGV",
     {"SEGV_MAPERR", "SEGV_ACCERR", "SEGV_BNDERR", "SEGV_PKUERR", "SEGV_ACCADI", "SEGV_ADIDERR",
      "SEGV_ADIPERR", "SEGV_MTEAERR", "SEGV_MTESERR", "SEGV_CPERR"}},
    {"SIGBUS", {"BUS_ADRALN", "BUS_ADRERR", "BUS_OBJERR", "BUS_MCEERR_AR", "BUS_MCEERR_AO"}},
    {"SIGTRAP",
     {"TRAP_BRKPT", "TRAP_TRACE", "TRAP_BRANCH", "TRAP_HWBKPT", "TRAP_UNK", "TRAP_PERF"}},
    {"SIGSYS", {"SYS_SECCOMP", "SYS_USER_DISPATCH"}},
};

const char *signal_name(int number)
{
    return number > 0 && number < (int)COUNT_OF(names) ? names[number] : NULL;
}

const char *signal_code_name(int number, int code)
{
    if (code == LINUX_SI_KERNEL)
        return "SI_KERNEL";
    if (code <= 0)
        return code > -(int)COUNT_OF(sender_codes) ? sender_codes[-code] : NULL;
    for (size_t i = 0; i < COUNT_OF(fault_codes); i++)
        if (string_equal(fault_codes[i].signal, signal_name(number)))
            return code <= (int)COUNT_OF(fault_codes[i].codes) ? fault_codes[i].codes[code - 1]
                                                               : NULL;
    return NULL;
}

int signal_number(const char *name)
{
    for (int number = 1; number < (int)COUNT_OF(names); number++)
        if (string_equal(names[number], name))
            return number;
    return 0;
}

bool signal_can_come_from_cpu(int number)
{
    const char *faults[] = {"SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGTRAP"};
    return string_list_has((struct string_list){faults, COUNT_OF(faults)}, signal_name(number));
}

bool signal_dumps_core(int number)
{
    const char *others[] = {"SIGQUIT", "SIGABRT", "SIGSYS", "SIGXCPU", "SIGXFSZ"};
    return signal_can_come_from_cpu(number) ||
           string_list_has((struct string_list){others, COUNT_OF(others)}, signal_name(number));
}
