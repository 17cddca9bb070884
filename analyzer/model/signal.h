/* Linux's signal numbers and codes, which are the same on every CPU that we read. */
#ifndef COREWISE_MODEL_SIGNAL_H
#define COREWISE_MODEL_SIGNAL_H

#include <stdbool.h>

#define SIGNAL_NAMES                                                                               \
    "SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 "  \
    "SIGPIPE SIGALRM SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG "    \
    "SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH SIGIO SIGPWR SIGSYS"

#define SIGNAL_CODES                                                                               \
    "SI_USER SI_KERNEL SI_QUEUE SI_TIMER SI_MESGQ SI_ASYNCIO SI_SIGIO SI_TKILL ILL_ILLOPC "        \
    "ILL_ILLOPN ILL_ILLADR ILL_ILLTRP ILL_PRVOPC ILL_PRVREG ILL_COPROC ILL_BADSTK ILL_BADIADDR "   \
    "FPE_INTDIV FPE_INTOVF FPE_FLTDIV FPE_FLTOVF FPE_FLTUND FPE_FLTRES FPE_FLTINV FPE_FLTSUB "     \
    "FPE_FLTUNK FPE_CONDTRAP SEGV_MAPERR SEGV_ACCERR SEGV_BNDERR SEGV_PKUERR SEGV_ACCADI "         \
    "SEGV_ADIDERR SEGV_ADIPERR SEGV_MTEAERR SEGV_MTESERR SEGV_CPERR BUS_ADRALN BUS_ADRERR "        \
    "BUS_OBJERR BUS_MCEERR_AR BUS_MCEERR_AO TRAP_BRKPT TRAP_TRACE TRAP_BRANCH TRAP_HWBKPT "        \
    "TRAP_UNK TRAP_PERF SYS_SECCOMP SYS_USER_DISPATCH"

/* The host's may differ. */
enum {
    LINUX_SIGQUIT = 3,
    LINUX_SIGILL = 4,
    LINUX_SIGTRAP = 5,
    LINUX_SIGABRT = 6,
    LINUX_SIGBUS = 7,
    LINUX_SIGFPE = 8,
    LINUX_SIGSEGV = 11,
    LINUX_SIGSTOP = 19,
    LINUX_SIGSYS = 31,
    LINUX_LAST_SIGNAL = 64,
    LINUX_SI_USER = 0,
    LINUX_SI_TKILL = -6,
    LINUX_SI_KERNEL = 0x80,
};

/* Both give NULL for a number that has no name. */
const char *signal_name(int number);
const char *signal_code_name(int number, int code);
/* 0 for an unknown name. */
int signal_number(const char *name);

/* Whether an instruction can raise it. */
bool signal_can_come_from_cpu(int number);
/* Whether its default action is to end the process with a core. */
bool signal_dumps_core(int number);

#endif
