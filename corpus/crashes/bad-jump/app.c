/* Calls and returns that go where there is no code. */
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>

#include "scenario.h"

struct button {
    int presses;
    void (*on_press)(void);
};

OPAQUE void press(struct button *button)
{
    button->on_press();
    button->presses++;
}

/* Ends in a jump when optimised. */
__attribute__((noinline, weak)) void forward(void (*callback)(void))
{
    callback();
}

OPAQUE void copy_in(void *buffer, const void *input, size_t size)
{
    memcpy(buffer, input, size);
}

OPAQUE void read_name(const void *input, size_t size)
{
    char name[16];
    copy_in(name, input, size);
}

static void press_with(void *callback)
{
    struct button button = {0, (void (*)(void))callback};
    press(&button);
}

static void null_call(void)
{
    press_with(NULL);
}

OPAQUE void null_tail_call(void)
{
    forward(NULL);
}

static void unloaded(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    void *callback = dlsym(plugin, "on_press");
    dlclose(plugin);
    press_with(callback);
}

static void not_executable(void)
{
    unsigned char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    code[0] = 0xc3;
    press_with(code);
}

static void text_callback(void)
{
    void *callback;
    memcpy(&callback, "OK/Retry", sizeof callback);
    press_with(callback);
}

static void smash_with(uintptr_t word)
{
    static uintptr_t input[12];
    for (size_t i = 0; i < 12; i++)
        input[i] = word;
    read_name(input, sizeof input);
}

static void return_to_text(void)
{
    smash_with(UINTPTR_MAX / 0xff * 'A');
}

static void return_to_zero(void)
{
    smash_with(0);
}

static void return_to_heap(void)
{
    smash_with((uintptr_t)malloc(64));
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"null-call", null_call},
        {"null-tail-call", null_tail_call},
        {"unloaded", unloaded},
        {"not-executable", not_executable},
        {"text-callback", text_callback},
        {"return-to-text", return_to_text},
        {"return-to-zero", return_to_zero},
        {"return-to-heap", return_to_heap},
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
