/* drill CASE SEED: a test driver. The seed picks a thread, a crash handler and a depth of calls. */
#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

struct node {
    int key;
    char *name;
    struct node *left, *right;
};

static volatile int sink;
static void *volatile nil;
static void *volatile kept;

APART static void bugcheck(const char *m)
{
    fputs(m, stderr);
    abort();
}

APART static void blow_up(int code)
{
    fprintf(stderr, "code %d\n", code);
    abort();
}

APART static void emit(int level, const char *pattern, ...)
{
    va_list list;
    va_start(list, pattern);
    vfprintf(stderr, pattern, list);
    va_end(list);
    if (level > 2)
        abort();
}

APART static void halt(const char *reason)
{
    puts(reason);
    __builtin_trap();
}

APART static void verify(int ok)
{
    if (!ok)
        abort();
}

APART static void really_stop(void)
{
    fflush(NULL);
    abort();
}

APART static void last_gasp(const char *what)
{
    perror(what);
    really_stop();
}

APART static void put_block(void *p)
{
    free(p);
    sink++;
}

APART static void zap(char **pp)
{
    free(*pp);
}

APART static void node_done(struct node *n)
{
    free(n);
}

APART static size_t measure(const char *s)
{
    return strlen(s);
}

APART static void blit(char *d, const char *s, size_t n)
{
    memcpy(d, s, n);
    sink++;
}

APART static void wipe(void *p, size_t n)
{
    memset(p, 0, n);
}

APART static int key_of(struct node *n)
{
    return n->key;
}

APART static void show_title(const char *title)
{
    sink = (int)strlen(title);
}

APART static void load_plugin(const char *path)
{
    if (path[0] != '/')
        bugcheck("plugin path is relative");
    sink++;
}

APART static void load_theme(const char *text)
{
    bugcheck("themes are not supported");
    sink = text[0];
}

APART static void set_slot(char *slots, int index)
{
    assert(index < 0);
    slots[0] = 1;
}

static int odd(int n);

APART static int even(int n)
{
    volatile char pad[40];
    pad[0] = (char)n;
    return n < 0 ? 0 : odd(n + 1) + pad[0];
}

APART static int odd(int n)
{
    return even(n + 1);
}

APART static int descend(int n)
{
    volatile int here = n;
    if (n < 0)
        return 0;
    kept = malloc(1);
    free(kept);
    return descend(n + 1) + here;
}

#define CASE(name) APART static void name(int seed)

CASE(open_log)
{
    if (seed)
        bugcheck("cannot open the log");
}
CASE(open_index)
{
    bugcheck("cannot open the index");
}
CASE(bind_port)
{
    blow_up(seed);
}
CASE(bind_socket)
{
    if (seed > sink)
        blow_up(9);
}
CASE(read_header)
{
    emit(1, "reading\n");
    emit(3, "bad magic %x\n", seed);
    sink++;
}
CASE(read_footer)
{
    emit(3, "short by %d\n", seed);
    sink++;
}
CASE(start_pump)
{
    halt("pump is dry");
}
CASE(start_fan)
{
    if (seed)
        halt("fan is stuck");
}
CASE(check_sum)
{
    verify(seed == 0);
    sink++;
}
CASE(check_size)
{
    verify(seed < 0);
    sink--;
}
CASE(save_state)
{
    last_gasp("saving the state");
}
CASE(save_cache)
{
    if (seed)
        last_gasp("saving the cache");
}
CASE(end_session)
{
    kept = malloc(24);
    put_block(kept);
    put_block(kept);
    sink++;
}
CASE(end_stream)
{
    kept = malloc(40);
    put_block(kept);
    put_block(kept);
    sink--;
}
CASE(clear_name)
{
    char *p = strdup("x");
    zap(&p);
    zap(&p);
}
CASE(clear_path)
{
    char *p = malloc(seed);
    zap(&p);
    sink++;
    zap(&p);
}
CASE(prune)
{
    kept = calloc(1, 32);
    node_done(kept);
    node_done(kept);
    sink++;
}
CASE(evict)
{
    kept = calloc(1, 48);
    node_done(kept);
    node_done(kept);
    sink--;
}
CASE(pad_left)
{
    sink = (int)measure(nil) + seed;
}
CASE(pad_right)
{
    sink = (int)measure(nil) - seed;
}
CASE(send_frame)
{
    blit(nil, "0123456789012345678901234567890", seed % 20 + 9);
    sink++;
}
CASE(take_frame)
{
    char b[64];
    blit(b, nil, seed % 20 + 9);
    sink = b[0];
}
CASE(reset_map)
{
    wipe(nil, seed + 64);
    sink++;
}
CASE(reset_set)
{
    wipe(nil, seed + 99);
    sink--;
}
CASE(find_min)
{
    sink = key_of(nil) + seed;
}
CASE(find_max)
{
    sink = key_of(nil) - seed;
}
CASE(draw_window)
{
    show_title(nil);
    sink++;
}
CASE(draw_dialog)
{
    show_title(nil);
    sink--;
}
CASE(boot)
{
    load_plugin(seed ? "a" : "/a");
    sink++;
}
CASE(reload)
{
    load_plugin(seed ? "b" : "/b");
    sink--;
}
CASE(skin)
{
    load_theme(seed ? "dark" : "light");
    sink++;
}
CASE(reskin)
{
    load_theme(seed ? "blue" : "red");
    sink--;
}
CASE(fill)
{
    char s[4];
    set_slot(s, seed);
    sink = s[0];
}
CASE(refill)
{
    char s[9];
    set_slot(s, 7);
    sink = s[0];
}
CASE(greet)
{
    printf("%s and %d\n", (char *)nil + 1, seed);
    sink++;
}
CASE(parity)
{
    sink = seed % 2 ? even(seed) : odd(seed);
}
CASE(dig)
{
    sink = descend(seed);
}
CASE(stray)
{
    sink = *(int *)((char *)nil + ((unsigned long)seed << (seed % 2 ? 32 : 55)));
}
CASE(close_nothing)
{
    FILE *f = nil;
    fclose(f);
    sink++;
}
CASE(hook)
{
    ((void (*)(int))nil)(seed);
    sink++;
}
CASE(hook_data)
{
    kept = malloc(64);
    ((void (*)(int))kept)(seed);
    sink--;
}

#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    void (*run)(int seed);
} cases[] = {
    ROW(open_log),    ROW(open_index),  ROW(bind_port),   ROW(bind_socket),   ROW(read_header),
    ROW(read_footer), ROW(start_pump),  ROW(start_fan),   ROW(check_sum),     ROW(check_size),
    ROW(save_state),  ROW(save_cache),  ROW(end_session), ROW(end_stream),    ROW(clear_name),
    ROW(clear_path),  ROW(prune),       ROW(evict),       ROW(pad_left),      ROW(pad_right),
    ROW(send_frame),  ROW(take_frame),  ROW(reset_map),   ROW(reset_set),     ROW(find_min),
    ROW(find_max),    ROW(draw_window), ROW(draw_dialog), ROW(boot),          ROW(reload),
    ROW(skin),        ROW(reskin),      ROW(fill),        ROW(refill),        ROW(greet),
    ROW(parity),      ROW(dig),         ROW(stray),       ROW(close_nothing), ROW(hook),
    ROW(hook_data),
};

static void (*chosen)(int seed);
static int seed;

APART static void nest(int depth)
{
    if (depth > 0)
        nest(depth - 1);
    else
        chosen(seed);
    sink++;
}

static void *drive(void *unused)
{
    nest(seed % 7);
    return unused;
}

static void caught(int number)
{
    raise(number);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, argv[1]) == 0)
            chosen = cases[i].run;
    }
    seed = atoi(argv[2]);
    struct sigaction action = {.sa_handler = caught, .sa_flags = SA_RESETHAND};
    if (seed % 3 == 0) {
        sigaction(SIGSEGV, &action, NULL);
        sigaction(SIGABRT, &action, NULL);
    }
    pthread_t thread;
    if (seed % 2)
        drive(NULL);
    else if (pthread_create(&thread, NULL, drive, NULL) == 0)
        pthread_join(thread, NULL);
    return 0;
}
