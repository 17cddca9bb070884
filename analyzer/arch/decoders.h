/* The decoders for CPUs other than x86, and what they share. Call them through
 * instruction_decode(). */
#ifndef COREWISE_ARCH_DECODERS_H
#define COREWISE_ARCH_DECODERS_H

#include "arch/instruction.h"
#include "base/cursor.h"

bool decode_aarch64(const struct code *code, struct instruction *instruction);
bool decode_arm(const struct code *code, struct instruction *instruction);
bool decode_ppc64(const struct code *code, struct instruction *instruction);
bool decode_ppc64le(const struct code *code, struct instruction *instruction);
bool decode_riscv64(const struct code *code, struct instruction *instruction);
bool decode_s390x(const struct code *code, struct instruction *instruction);

enum direction { READS = 1, WRITES = 2, UPDATES = READS | WRITES };

static inline uint32_t field_of(uint64_t word, unsigned high, unsigned low)
{
    return (uint32_t)(word >> low & ((UINT64_C(1) << (high - low + 1)) - 1));
}

static inline int64_t signed_field_of(uint64_t word, unsigned high, unsigned low)
{
    return sign_extend(field_of(word, high, low), high - low + 1);
}

/* Each of these takes NO_REGISTER for a register that reads as zero or that we do not track. */
struct memory_operand *add_access(struct instruction *instruction, enum direction access, int base,
                                  int64_t displacement, unsigned size);
void mark_written(struct instruction *instruction, int slot);
void mark_move(struct instruction *instruction, int to, int from);
void mark_load(struct instruction *instruction, int to, bool is_whole_word);
void mark_constant(struct instruction *instruction, int to, uint64_t constant);
void mark_direct(struct instruction *instruction, enum instruction_kind kind, uint64_t target);
void mark_indirect(struct instruction *instruction, enum instruction_kind kind, int slot);

/* Works out the address of each memory operand whose registers are known. */
void resolve_addresses(const struct code *code, uint64_t address_mask,
                       struct instruction *instruction);

#endif
