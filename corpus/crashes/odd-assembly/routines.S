        .macro  begin name
        .globl  \name
        .type   \name, @function
\name:  .cfi_startproc
        .endm

        .macro  end name
        .cfi_endproc
        .size   \name, . - \name
        .endm

        .text
        begin   leaves_a_word
        push    $0
        ret
        end     leaves_a_word

        begin   jumps_over_data
        lea     1f(%rip), %rax
        jmp     *%rax
        .byte   0xb8, 1                 # reads as the start of a MOV
1:      movl    $1, 0
        .fill   8, 1, 0x90
        ret
        end     jumps_over_data

        begin   first_of_none           # supplies an argument, and runs on by design
        xor     %edi, %edi
        end     first_of_none

        begin   first_of
        mov     (%rdi), %rax
        ret
        end     first_of
        .section .note.GNU-stack, "", @progbits
