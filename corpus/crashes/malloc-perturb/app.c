/* A block this large bypasses the thread's cache, whose blocks glibc does not fill. */
#include <stdlib.h>
#include <string.h>

struct connection {
    char name[2000];
    int *stats;
    int (*on_close)(void);
    const char *peer;
};

struct connection *volatile current;
void *volatile later;
int stats[2];

__attribute__((noinline)) int count_hits(void)
{
    return current->stats[1];
}

__attribute__((noinline)) int hang_up(void)
{
    return current->on_close() + 1;
}

__attribute__((noinline)) int measure_peer(void)
{
    return (int)strlen(current->peer) + 1;
}

int main(int argc, char **argv)
{
    const char *how = argc > 1 ? argv[1] : "";
    current = malloc(sizeof *current);
    later = malloc(2000);
    if (strcmp(how, "call") == 0)
        return hang_up() + 1;
    if (strcmp(how, "string") == 0)
        return measure_peer() + 1;
    if (strcmp(how, "freed") == 0) {
        current->stats = stats;
        free(current);
    }
    if (strcmp(how, "overrun") == 0)
        memset(current, 'x', sizeof *current);
    return count_hits() + 1;
}
