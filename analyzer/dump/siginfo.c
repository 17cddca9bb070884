/* Decodes siginfo_t. Which member of its union is valid follows the kernel's siginfo_layout(). */
#include "dump/format.h"

enum { FROM_TIMER = -2, FROM_IO = -5 };

bool dump_decode_siginfo(const struct dump *dump, struct bytes raw, struct signal_info *info)
{
    size_t word = dump->word_size;
    struct cursor cursor = dump_cursor(dump, raw);
    struct signal_info decoded = {.has_code = true};
    decoded.number = (int)cursor_int(&cursor, 4);
    cursor_skip(&cursor, 4); /* errno */
    decoded.code = (int)cursor_int(&cursor, 4);
    cursor_seek(&cursor, 8 + word);

    bool specific = decoded.code > 0 && decoded.code < LINUX_SI_KERNEL;
    if (specific && signal_can_come_from_cpu(decoded.number)) {
        decoded.has_address = true;
        decoded.address = cursor_uint(&cursor, word);
    } else if (specific && decoded.number == LINUX_SIGSYS) {
        cursor_skip(&cursor, word); /* the address of the call */
        decoded.has_syscall = true;
        decoded.syscall = cursor_int(&cursor, 4);
    } else if (decoded.code <= 0 && decoded.code != FROM_TIMER && decoded.code != FROM_IO) {
        decoded.has_sender = true;
        decoded.sender_pid = cursor_int(&cursor, 4);
        decoded.sender_uid = (int64_t)cursor_uint(&cursor, 4);
    }
    if (cursor.failed || decoded.number <= 0 || decoded.number > LINUX_LAST_SIGNAL)
        return false;
    *info = decoded;
    return true;
}
