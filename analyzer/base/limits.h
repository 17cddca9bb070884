/* Every bound on what an input can make us do. docs/limits.md is generated from this file.
 * The refusal or warning that a limit causes ends with its name, and tests/test_limits.py demands a
 * test that goes past each. */
#ifndef COREWISE_BASE_LIMITS_H
#define COREWISE_BASE_LIMITS_H

#include <stdint.h>

#define KIB(count) ((uint64_t)(count) << 10)
#define MIB(count) ((uint64_t)(count) << 20)
#define GIB(count) ((uint64_t)(count) << 30)

/* For a function that enforces whichever limit it is given, and must name it. */
struct limit {
    uint64_t value;
    const char *name;
};
#define NAMED(which) ((struct limit){which, #which})

/* One input */
#define LIMIT_SECONDS 120            /* Seconds for one input, unless --timeout says otherwise */
#define LIMIT_WORKER_MEMORY GIB(8)   /* Heap memory of one worker */
#define LIMIT_UNPACKED_SIZE GIB(256) /* Unpacked size of a compressed core or an archive */
#define LIMIT_DECODER_MEMORY GIB(3)  /* The window of a decompressor */
#define LIMIT_TEXT_SIZE MIB(256)     /* Size of one crash in a text, a list or one saved report */
#define LIMIT_LOG_SIZE MIB(1)        /* Bytes read from the end of a log */
#define LIMIT_WARNINGS 200           /* Warnings in one report */
#define LIMIT_LOCK_SECONDS 30        /* Seconds to wait for another writer of a history */
#define LIMIT_WATCHED_FOLDERS 20000  /* Folders that `run` watches for cores */

/* Archives */
#define LIMIT_ARCHIVE_MEMBERS 1000000     /* Members of an archive, and of those inside it */
#define LIMIT_ARCHIVE_NAMES_SIZE MIB(256) /* Total length of their names */
#define LIMIT_ARCHIVE_DEPTH 5             /* Archives inside one another; a deb is two */

/* Cores */
#define LIMIT_THREADS 200000                /* Threads in a core or a text backtrace */
#define LIMIT_SCRIPT_FRAMES 1000000         /* Frames of a script in one thread */
#define LIMIT_TASKS 2000000                 /* Goroutines read from a core */
#define LIMIT_SEGMENTS 4000000              /* Segments, and mapped files, in a core */
#define LIMIT_NOTES_SIZE GIB(4)             /* Bytes of notes in a core */
#define LIMIT_NOTE_SIZE MIB(256)            /* Size of the note that lists mapped files */
#define LIMIT_MESSAGE_SIZE KIB(4)           /* Length of a message taken from a core or a text */
#define LIMIT_SEARCH_SIZE MIB(64)           /* Bytes of a core searched for one message or signal */
#define LIMIT_HEAP_SIZE GIB(1)              /* Bytes of the heap that a report reads */
#define LIMIT_MINIDUMP_TABLES_SIZE MIB(256) /* A minidump's tables; less if they overlap */

/* Binaries */
#define LIMIT_MODULES 65536             /* Modules in a process, and entries in its link map */
#define LIMIT_JIT_OBJECTS 100000        /* Objects on the GDB JIT list */
#define LIMIT_JIT_OBJECT_SIZE MIB(256)  /* Size of one JIT object, or of all their headers */
#define LIMIT_SECTION_SIZE GIB(4)       /* Unpacked size of one debug section */
#define LIMIT_CACHED_IMAGES 256         /* Binaries kept open between cores */
#define LIMIT_CACHED_SIZE GIB(2)        /* Total size of those binaries */
#define LIMIT_DISK_CACHE_SIZE GIB(8)    /* Size of the cache on disk */
#define LIMIT_FOLDER_DEPTH 64           /* Depth of folders searched */
#define LIMIT_DIE_DEPTH 256             /* Nesting of debug entries, inlined calls included */
#define LIMIT_NAME_SIZE KIB(16)         /* Length of a name, or of a frame in a text */
#define LIMIT_ARGUMENTS 256             /* Arguments of one frame */
#define LIMIT_BUILD_ID_SIZE 64          /* Bytes in a build ID */
#define LIMIT_BINARY_SEGMENTS 256       /* Program headers of a binary */
#define LIMIT_BINARY_NOTES_SIZE KIB(16) /* Notes read from a binary */
#define LIMIT_DYNAMIC_SIZE KIB(64)      /* Size of a dynamic section */
#define LIMIT_COMPARED_SIZE KIB(256)    /* Bytes compared where there is no build ID */
#define LIMIT_REBUILT_SIZE MIB(512)     /* A missing binary, rebuilt from the core */
#define LIMIT_SEARCHED_FILES 2000000    /* Files under --search */
#define LIMIT_SYMBOLIC_LINKS 40         /* Links followed in one path under --sysroot */
#define LIMIT_MINI_DEBUG_SIZE MIB(256)  /* Unpacked size of MiniDebugInfo */
#define LIMIT_SOURCE_SIZE MIB(64)       /* A source file that a line is quoted from */

/* Stacks */
#define LIMIT_FRAMES 50000000              /* Frames walked in one stack */
#define LIMIT_INNER_FRAMES 256             /* Innermost frames kept of a deep stack */
#define LIMIT_OUTER_FRAMES 64              /* Outermost frames kept of a deep stack */
#define LIMIT_EXPRESSION_STEPS 10000       /* Operations run for one DWARF expression */
#define LIMIT_SCAN_WORDS 4096              /* Stack words scanned for one return address */
#define LIMIT_FUNCTION_INSTRUCTIONS 200000 /* Instructions decoded in one function */
#define LIMIT_IRREGULAR_STEPS 1024         /* Steps in one stack that do not climb it */
#define LIMIT_GUESSED_STEPS 2000000 /* Instructions and words tried in a stack without tables */

/* Rules */
#define LIMIT_STACK_STEPS 1024             /* Steps in one stack pattern */
#define LIMIT_RULE_FILE_SIZE MIB(16)       /* Size of a rule file */
#define LIMIT_RULE_NESTING 64              /* Nesting of tests, frame sets and texts in a rule */
#define LIMIT_EXAMPLE_FRAMES 100000        /* Frames in a rule's example */
#define LIMIT_REGEX_STEPS 1000000          /* Steps for a regular expression, from one start */
#define LIMIT_REGEX_SEARCH_STEPS 100000000 /* Steps from all the starts in a log */
#define LIMIT_REGEX_MEMORY MIB(32)         /* Memory for a regular expression */

#endif
