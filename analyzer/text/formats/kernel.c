/* The lines that Linux logs for a fault on x86. */
#include "model/signal.h"
#include "text/notices.h"

/* arch/x86/include/asm/trap_pf.h */
enum { PAGE_WAS_PRESENT = 1, WAS_WRITE = 2, WAS_FETCH = 16 };
enum { CODE_FIRST = 1, CODE_SECOND = 2 };

static bool begin(struct session *session, const char *const *group, int signal, int code)
{
    notice_fault(session, group);
    if (!session->closed)
        session_note_signal(session, signal);
    if (session->closed)
        return false;
    const struct printed_frame fault = listing_frame_of(&format_kernel, group, session->arena);
    session->fault = arena_copy(session->arena, &fault, sizeof fault);
    session->selected = session_thread(session, 0, (int64_t)number_of(group[GROUP_TID]));
    session->clues.has_code = true;
    session->clues.code = code;
    session->has_died = true;
    return true;
}

static void page_fault(struct session *session, const char *const *group)
{
    const uint64_t error = hex_of(group[GROUP_STATE]);
    if (begin(session, group, LINUX_SIGSEGV, error & PAGE_WAS_PRESENT ? CODE_SECOND : CODE_FIRST))
        session->clues.access = error & WAS_FETCH   ? "execute"
                                : error & WAS_WRITE ? "write"
                                                    : "read";
}

static void trap(struct session *session, const char *const *group)
{
    static const struct {
        const char *words;
        int signal, code;
    } traps[] = {
        {"divide error", LINUX_SIGFPE, CODE_FIRST},
        {"invalid opcode", LINUX_SIGILL, CODE_SECOND},
        {"int3", LINUX_SIGTRAP, LINUX_SI_KERNEL},
        {"stack segment", LINUX_SIGBUS, LINUX_SI_KERNEL},
        {"general protection", LINUX_SIGSEGV, LINUX_SI_KERNEL},
        {"alignment check", LINUX_SIGBUS, CODE_FIRST},
    };
    for (size_t i = 0; i < COUNT_OF(traps); i++)
        if (string_starts_with(group[GROUP_STATE], traps[i].words))
            begin(session, group, traps[i].signal, traps[i].code);
}

static void mapping(struct session *session, const char *const *group)
{
    if (!session->fault || session->fault->frame.module)
        return;
    session->fault->frame.module = group[1];
    notices_place(session, (struct trace_placement){group[1], PLACED_BY_CODE, hex_of(group[2]),
                                                    .size = hex_of(group[3])});
}

static void code_bytes(struct session *session, const char *const *group)
{
    if (!session->fault || session->placements.code.size)
        return;
    const char *digits = arena_format(session->arena, "%s%s%s ", group[1], group[2], group[3]);
    const size_t count = strlen(digits) / 3;
    uint8_t *code = ARENA_ARRAY(session->arena, uint8_t, count);
    for (size_t i = 0; i < count; i++)
        code[i] = (uint8_t)hex_of(digits + 3 * i);
    session->placements.code = (struct bytes){code, count};
    session->placements.code_before = strlen(group[1]) / 3;
    session->end = session->line_end;
}

static const struct notice notices[] = {
    {{": segfault at ", "(?<program>[^\\s\\]]+)\\[(?<tid>\\d+)\\]: segfault at (?<address>" HEX ")"
                        " r?ip (?<pc>" HEX ") r?sp (?<sp>" HEX ") error (?<state>" HEX ")"},
     page_fault,
     BEFORE_FRAMES},
    {{" ip:", "(?<program>[^\\s\\]]+)\\[(?<tid>\\d+)\\] (?:trap )?(?<state>[a-z3 ]+)"
              " ip:(?<pc>" HEX ") sp:(?<sp>" HEX ") error:"},
     trap,
     BEFORE_FRAMES},
    {{" error", " error[ :]" HEX " in ([^\\[]+)\\[(?:" HEX ",)?(" HEX ")\\+(" HEX ")\\]"},
     mapping,
     BEFORE_FRAMES},
    {{"Code: ", "\\bCode: ((?:[0-9a-f]{2} ){0,64})<([0-9a-f]{2})>((?: [0-9a-f]{2}){0,64})"},
     code_bytes,
     BEFORE_FRAMES},
    END_OF_LIST,
};

const struct format format_kernel = {
    .notices = notices,
    .is_own = true,
};
