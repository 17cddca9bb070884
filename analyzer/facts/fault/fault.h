/* The faulting instruction and what it touched, worked out once for all the providers. */
#ifndef COREWISE_FACTS_FAULT_FAULT_H
#define COREWISE_FACTS_FAULT_FAULT_H

#include "code/origin.h"
#include "facts/facts.h"

/* Linux maps nothing below this, so a fault there comes from a null pointer. */
enum { NULL_PAGES_END = 64 * 1024 };

enum access { ACCESS_UNKNOWN, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE };

enum transfer { TRANSFER_UNKNOWN, TRANSFER_CALL, TRANSFER_JUMP, TRANSFER_RETURN };

struct fault {
    const struct physical_frame *frame; /* NULL unless an instruction raised the signal */

    uint64_t sp; /* that frame's */

    bool decoded;
    bool undecodable; /* the bytes are at hand, but are no instruction */
    uint64_t instruction_at;
    struct instruction instruction;

    bool has_address;
    uint64_t address;
    enum access access;
    const struct memory_operand *operand; /* the one of `instruction` that faulted, or NULL */
    bool misaligned;

    /* For ACCESS_EXECUTE: what sent control there, and the registers as it found them. */
    enum transfer transfer;
    bool unbalanced; /* a return was made with something left on the stack */
    bool has_branch;
    uint64_t branch_at;
    struct instruction branch;
    struct registers branch_registers;

    /* Filled by provide_address(). */
    bool has_pointer;
    uint64_t pointer;
    int pointer_register; /* or NO_REGISTER */
    /* The registers in which a copying function was passed it, and the length; or NO_REGISTER. */
    int pointer_argument, length_argument;
    bool is_from_memory; /* filled by provide_origin(), like the next */
    uint64_t read_from;  /* where it was loaded from, if it is still there; or 0 */
    bool is_indexed;     /* the address is a pointer plus another variable */

    const struct overflow *overflow; /* NULL unless the stack ran out */
};

/* For a stack whose signal an instruction may have raised. */
void fault_examine(const struct subject *subject, struct fault *fault);
/* Its part for a PC that could not be executed: fills in the transfer and the branch. */
void fault_examine_jump(const struct subject *subject, struct fault *fault);
/* Its part for a protection fault whose instruction is not at hand. */
void fault_examine_unread_return(const struct subject *subject, struct fault *fault);

/* Whether a word is text, or one byte throughout, as an overrun leaves it. */
bool fault_is_filler(const struct dump *dump, uint64_t word);
/* Whether the first signal is one that a bad access raises. */
bool fault_is_about_memory(const struct crash *crash);
/* A return or a pop that faults has met a damaged stack pointer, not the stack's end. */
bool fault_was_popping(const struct subject *subject);
/* Also yes where the core cannot tell. `mapping` may be NULL. */
bool fault_mapping_allows(const struct mapping *mapping, enum access access);
/* Whether a 64-bit address has high bits that no pointer has. */
bool fault_is_non_canonical(const struct process *process, uint64_t address);

/* The registers and the place of the instruction that used the bad pointer. */
struct frame_state fault_frame_state(const struct subject *subject);
/* Where the faulting code got its pointer from. */
struct load_chain fault_pointer_origin(const struct subject *subject);

enum { NEARBY_WORDS = REGISTER_SLOTS + 64 };

/* Values that the faulting code had at hand: its registers, then the words of its frame and its
 * caller's. Returns their count. */
size_t fault_nearby_words(const struct subject *subject, uint64_t words[NEARBY_WORDS]);

#endif
