/* PID 1 of a throw-away guest. Runs each line of /commands ("PROGRAM MODE"), sends the core that
 * the kernel wrote to the console as text, and powers off.
 *
 * Console protocol, one record a line:
 *   @@B size           a core begins
 *   @@D offset base64  a block that is not all zero; the offset is in hex
 *   @@E hash           the core ends; FNV-1a 32 over the bytes of all blocks sent
 */
#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        perror(path);
    close(fd);
}

static void send_core(void)
{
    static const char abc[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    static const unsigned char zero[192];
    unsigned char b[192];
    unsigned long long off = 0;
    uint32_t fnv = 2166136261u;
    struct stat st;
    size_t n;
    FILE *f = fopen("/core", "rb");

    if (!f || fstat(fileno(f), &st))
        return;
    printf("@@B %lld\n", (long long)st.st_size);
    for (; (n = fread(b, 1, sizeof b, f)) > 0; off += n) {
        memset(b + n, 0, sizeof b - n);
        if (!memcmp(b, zero, sizeof b))
            continue;
        printf("@@D %llx ", off);
        for (size_t i = 0; i < sizeof b; i += 3) {
            uint32_t v = (uint32_t)b[i] << 16 | b[i + 1] << 8 | b[i + 2];
            for (int s = 18; s >= 0; s -= 6)
                putchar(abc[v >> s & 63]);
        }
        putchar('\n');
        for (size_t i = 0; i < sizeof b; i++)
            fnv = (fnv ^ b[i]) * 16777619u;
    }
    printf("@@E %u\n", fnv);
    fclose(f);
    unlink("/core");
}

static void run(char *program, char *mode)
{
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
        setrlimit(RLIMIT_STACK, &(struct rlimit){256 << 10, 256 << 10});
        execve(program, (char *[]){program, mode, NULL}, (char *[]){NULL});
        _exit(127);
    }
    waitpid(child, NULL, 0);
    putchar('\n');
    send_core();
}

int main(void)
{
    if (getpid() != 1) { /* it changes core_pattern and powers off */
        fputs("only for use as a guest's init\n", stderr);
        return 2;
    }
    mount("proc", "/proc", "proc", 0, NULL);
    put("/proc/sys/kernel/core_pattern", "/core");
    put("/proc/sys/kernel/core_uses_pid", "0");
    FILE *commands = fopen("/commands", "re");
    char program[64], mode[64];
    while (commands && fscanf(commands, "%63s %63s", program, mode) == 2)
        run(program, mode);
    fflush(stdout);
    tcdrain(STDOUT_FILENO);
    reboot(RB_POWER_OFF);
    return 0;
}
