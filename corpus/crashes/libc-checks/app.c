/* Trips one of the C library's checks, chosen by the first argument. */
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

/* The compiler may assume nothing about these. */
static volatile int amount = -5;
static volatile size_t length = 48;
static void *volatile block;
static sigjmp_buf recovery;

NOINLINE void credit(void)
{
    assert(amount > 0);
}

NOINLINE void settle(void)
{
    assert(amount > 0 && "an amount that is settled at the end of the day must always be positive");
}

NOINLINE void load_config(void)
{
    if (amount < 0)
        abort();
}

NOINLINE void load_theme(void)
{
    if (amount < 0) {
        fprintf(stderr, "bad %s (%s: %s: %d)\n", "setting", __FILE__, __func__, __LINE__);
        abort();
    }
}

/* What lies before the pointer could be a block's header, but no heap has it. */
NOINLINE void drop_slot(void)
{
    _Alignas(16) volatile size_t pool[600] = {0, 0x1001};
    void *volatile slot = (void *)&pool[2];
    free(malloc(1));
    free(slot);
}

NOINLINE void close_session(void)
{
    block = malloc(24);
    free(block);
    free(block);
    amount++;
}

NOINLINE void drop_field(void)
{
    block = calloc(1, 64);
    block = (char *)block + 16;
    free(block);
    amount++;
}

NOINLINE void fill(void *to, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = 'A';
}

NOINLINE void grow_table(void)
{
    block = malloc(5000);
    fill(block, 5000 + length);
    block = malloc(5000);
    amount++;
}

/* The block is too large for the thread's cache, so it goes on a list that malloc follows. */
NOINLINE void reuse_row(void)
{
    void *row = block = malloc(5000);
    block = malloc(5000);
    free(row);
    fill(row, 16);
    block = malloc(6000);
    amount++;
}

NOINLINE void set_name(void)
{
    static char name[8];
    block = "a name that is much too long";
    block = __builtin___strcpy_chk(name, block, sizeof name);
}

NOINLINE void parse_header(void)
{
    char line[16];
    fill(line, length);
}

/* glibc keeps a table of functions right after each FILE, and checks it before use. */
NOINLINE void write_log(void)
{
    FILE *log = fopen("/dev/null", "w");
    fill((char *)log + sizeof(void *) * 27, sizeof(void *));
    fputs("a line that is never written\n", log);
    amount++;
}

static void *in_thread(void *unused)
{
    credit();
    return unused;
}

static void credit_in_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
}

static void report_and_raise(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void credit_under_handler(void)
{
    signal(SIGABRT, report_and_raise);
    credit();
}

static void recover(int number)
{
    signal(number, SIG_DFL);
    siglongjmp(recovery, 1);
}

/* As a test framework does, which leaves the first message behind. */
static void abort_after_surviving(void)
{
    signal(SIGABRT, recover);
    if (!sigsetjmp(recovery, 1))
        credit();
    load_config();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"abort", load_config},
        {"fatal", load_theme},
        {"assert", credit},
        {"long-assert", settle},
        {"thread", credit_in_thread},
        {"double-free", close_session},
        {"handler", credit_under_handler},
        {"invalid-free", drop_field},
        {"survived", abort_after_surviving},
        {"overrun", grow_table},
        {"fortify", set_name},
        {"freed-write", reuse_row},
        {"smash", parse_header},
        {"bad-stream", write_log},
        {"pool", drop_slot},
    };
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof modes[0]; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    return 0;
}
