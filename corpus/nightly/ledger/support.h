/* What the ledger's bugs end in: wrappers, and helpers that give up. */
#include <stddef.h>

void give_back(void *block);
void *duplicate_bytes(const void *source, size_t size);
void fatal(const char *format, ...);
_Noreturn void stop_the_world(int code);
void install_crash_handler(void);
