# Each function calls the one in %rdi, under CFI that is unusual or wrong.
        .macro  function name
        .globl  \name
        .type   \name, @function
\name:  .cfi_startproc
        .endm
        .macro  end name
        .cfi_endproc
        .size   \name, . - \name
        .endm
        .text

# The directives leave out the pushes, as hand-written ones often do.
        function forgets_pushes
        push    %rbx
        push    $7
        push    $9
        call    *%rdi
        add     $16, %rsp
        pop     %rbx
        ret
        end     forgets_pushes

# The CFA is an expression with a branch, and is found through %rbx.
        function computes_cfa
        push    %rbx
        mov     %rsp, %rbx
        # def_cfa_expression: breg3 0; lit1; bra +1; neg; plus_uconst 16
        .cfi_escape 0x0f, 9, 0x73, 0, 0x31, 0x28, 1, 0, 0x1f, 0x23, 16
        .cfi_offset %rbx, -16
        sub     $64, %rsp
        call    *%rdi
        ud2
        end     computes_cfa

# Its caller is itself, in the same place, for ever.
        function is_own_caller
        .cfi_def_cfa_offset 0
        .cfi_offset %rip, -8
        push    %rbx
        call    *%rdi
        ud2
        end     is_own_caller

# Its caller is itself, a little higher, for ever.
        function climbs_for_ever
        .cfi_same_value %rip
        push    %rbx
        call    *%rdi
        ud2
        end     climbs_for_ever

# The CFA's expression never ends.
        function loops_in_expression
        push    %rbx
        .cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
        call    *%rdi
        pop     %rbx
        ret
        end     loops_in_expression

        .section .note.GNU-stack, "", @progbits
