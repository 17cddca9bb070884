/* HotSpot: its frames, and its last message. */
#include <elf.h>

#include "process/symtab.h"
#include "runtimes/jvm/hotspot.h"
#include "runtimes/runtime.h"
#include "runtimes/script.h"
#include "unwind/inference.h"

/* The tables leave out an interpreted frame's layout. These are x86-64's, from its frame pointer.
 */
enum {
    CALLER_SP = -8,
    METHOD = -24,
    BYTECODE_POINTER = -64,
    BYTECODE_REGISTER = 13,
    OLDEST_RELEASE = 17
};

static bool detect(struct module *module)
{
    return string_equal(module->name, "libjvm.so");
}

static bool is_readable(const struct hotspot *hotspot)
{
    return hotspot && hotspot->process->arch->elf_machine == EM_X86_64 &&
           hotspot->release >= OLDEST_RELEASE && !hotspot->lacks_field;
}

/* Compiled code has no frame pointer, but its blob gives the size of a frame that is complete. */
static bool step_generated(struct step *step)
{
    struct process *process = step->process;
    struct hotspot *hotspot = script_open(process, &runtime_jvm);
    const struct physical_frame *frame = step->frame;
    const struct arch *arch = process->arch;
    uint64_t pc = frame->registers.pc, sp = frame_sp(arch, frame), record, caller_sp;
    if (!is_readable(hotspot))
        return false;
    if (hotspot_interprets(hotspot, pc)) {
        if (!registers_get(&frame->registers, arch->frame_record.base_register, &record))
            return false;
        caller_sp = memory_peek(process, record + (uint64_t)CALLER_SP);
    } else {
        uint64_t blob = hotspot_blob_at(hotspot, pc),
                 words = hotspot_read(hotspot, blob, "CodeBlob._frame_size", 4);
        uint64_t complete = hotspot_read(hotspot, blob, "CodeBlob._frame_complete_offset", 2);
        if (!blob || words < 2 || words > INT16_MAX ||
            (frame->interrupted && pc - hotspot_code_start(hotspot, blob) < complete))
            return false;
        caller_sp = sp + 8 * words;
        record = caller_sp - 16;
    }
    if (caller_sp <= sp || caller_sp - record > MIB(1))
        return false;
    step->caller->registers = (struct registers){.pc = memory_peek(process, record + 8)};
    registers_set(&step->caller->registers, arch->sp_register, caller_sp);
    registers_set(&step->caller->registers, arch->frame_record.base_register,
                  memory_peek(process, record));
    step->frame->cfa = record + 16;
    step->frame->has_cfa = true;
    return step_arrive(step, TRUST_CFI, false) == STEP_TAKEN;
}

static struct frame interpreted_frame(struct hotspot *hotspot, const struct physical_frame *frame)
{
    struct process *process = hotspot->process;
    uint64_t fp = 0, pointer;
    registers_get(&frame->registers, process->arch->frame_record.base_register, &fp);
    uint64_t method = memory_peek(process, fp + (uint64_t)METHOD);
    if (!frame->interrupted || !registers_get(&frame->registers, BYTECODE_REGISTER, &pointer))
        pointer = memory_peek(process, fp + (uint64_t)BYTECODE_POINTER);
    return hotspot_frame(hotspot, method, hotspot_bytecode_index(hotspot, method, pointer));
}

static void frames(void *interpreter, struct script *script)
{
    struct hotspot *hotspot = interpreter;
    bool has_generated = false, is_sound = true;
    for (size_t i = 0; i < script->stack->frame_count; i++) {
        const struct physical_frame *frame = &script->stack->frames[i];
        uint64_t pc = frame->registers.pc;
        has_generated |= !frame->module;
        uint64_t blob = frame->module || frame->guessed || !is_readable(hotspot)
                            ? 0
                            : hotspot_blob_at(hotspot, pc);
        if (!blob)
            continue;
        script->is_interpreter[i] = true;
        struct frame found[MOST_INLINED];
        size_t count = 1;
        if (hotspot_interprets(hotspot, pc))
            found[0] = interpreted_frame(hotspot, frame);
        else
            count = hotspot_compiled_frames(hotspot, blob, pc, found);
        for (size_t j = 0; j < count; j++) {
            is_sound &= found[j].function || frame->interrupted;
            if (found[j].function)
                script_add(script, i, found[j]);
        }
    }
    if (has_generated && !is_readable(hotspot))
        script_give_up(script, "this build of HotSpot %u is not one that corewise can read",
                       hotspot->release);
    else if (!is_sound)
        script_give_up(script, "a method of HotSpot %u is damaged or is not in the core",
                       hotspot->release);
}

/* On the way from compiled code into the JVM's interpreter the stack grows by the arguments, so
 * the interpreter keeps its caller's real stack pointer just below its frame record. */
static bool infer_above_interpreter(struct step *step)
{
    enum { MOST_ARGUMENT_BYTES = 4096, WORDS_BELOW = 3 };
    const struct arch *arch = step->arch;
    uint64_t sp = frame_sp(arch, step->frame), real_sp;
    if (step->place->module || step->frame->trust != TRUST_FRAME_POINTER ||
        !reader_word(step->reader, sp - WORDS_BELOW * arch->word_size, &real_sp) || real_sp <= sp ||
        real_sp - sp > MOST_ARGUMENT_BYTES)
        return false;
    registers_set(&step->frame->registers, arch->sp_register, real_sp);
    if (inference_step(step) == INFERRED_CALLER)
        return true;
    registers_set(&step->frame->registers, arch->sp_register, sp);
    return false;
}

static uint64_t address_of(struct module *module, const char *name)
{
    struct symbol symbol;
    return symtab_named(module, name, &symbol) ? symbol.address : 0;
}

/* The first thread to fail fills in the static members of VMError, for hs_err_pid*.log. */
static const char *jvm_message(const struct backtrace *bt)
{
    size_t frame = backtrace_frame_named(bt, "VMError::report_and_die");
    struct module *jvm = frame == NO_FRAME ? NULL : bt->frames[frame].module;
    if (!jvm)
        return NULL;
    const char *kind = memory_text(
        bt->process, memory_peek(bt->process, address_of(jvm, "_ZN7VMError8_messageE")));
    const char *detail = memory_text(bt->process, address_of(jvm, "_ZN7VMError11_detail_msgE"));
    if (kind && detail)
        return arena_format(bt->arena, "%s: %s", kind, detail);
    return kind ? kind : detail;
}

const struct runtime runtime_jvm = {.detect = detect,
                                    .open_interpreter = hotspot_open,
                                    .frames = frames,
                                    .message = jvm_message,
                                    .may_trap = true,
                                    .step_generated = step_generated,
                                    .guess_caller = infer_above_interpreter};
