/* Rules as they are held once parsed. Private to this folder. */
#ifndef COREWISE_RULES_SYNTAX_H
#define COREWISE_RULES_SYNTAX_H

#include "base/map.h"
#include "rules/regex.h"
#include "rules/rules.h"

enum { RULE_FORMAT = 1 };

enum path_kind { PATH_FACT, PATH_ATTRIBUTE, PATH_ARGUMENT };

/* Names a value: a fact, or something of the frame in hand or of a named frame. */
struct path {
    enum path_kind kind;
    unsigned id;          /* an enum fact_id or attribute_id */
    const char *argument; /* its name */
    const char *label;    /* "culprit" or a label, where the frame is not the one in hand */
};

enum operand_kind { OPERAND_NUMBER, OPERAND_TEXT, OPERAND_REGEX, OPERAND_PATH };

/* What a value is compared with. A list is a chain of them, of which one must fit. */
struct operand {
    enum operand_kind kind;
    enum value_type type; /* of a number */
    union {
        uint64_t number;
        const char *text;
        struct regex *regex;
        const struct path *path;
    };
    struct operand *next;
};

enum comparison {
    COMPARE_EQUAL,
    COMPARE_UNEQUAL,
    COMPARE_LESS,
    COMPARE_AT_MOST,
    COMPARE_GREATER,
    COMPARE_AT_LEAST,
    COMPARE_REGEX,
    COMPARE_IN,
    COMPARE_HAS,
};

enum test_kind {
    TEST_COMPARE,
    TEST_KNOWN,
    TEST_ABSENT,
    TEST_NOT,
    TEST_ALL,
    TEST_ANY,
    TEST_SET,
    TEST_STACK
};

enum cost { COST_PLAIN, COST_REGEX, COST_STACK, COST_BULK, COST_COUNT };

#define GAP_UNBOUNDED UINT64_MAX

/* One frame to find, or a gap. */
struct sequence_step {
    struct test *test; /* NULL for a gap */
    uint64_t gap;      /* the most frames that it may skip */
    const char *label;
};

struct pattern {
    struct sequence_step *steps;
    size_t step_count;
    bool other;
    uint64_t epoch; /* when `truth` was found; see struct rules */
    enum truth truth;
};

struct test {
    enum test_kind kind;
    enum cost cost;
    struct span source;
    bool quiet;
    enum comparison comparison;
    struct path path;
    union {
        struct operand *operands;
        struct test *members; /* of TEST_NOT, TEST_ALL and TEST_ANY */
        struct frame_set *set;
        struct pattern *pattern;
    };
    struct test *next;          /* among members, as written */
    struct test *cheapest;      /* the member to try first... */
    struct test *next_cheapest; /* ...and the one after this */
};

/* A name in a rule file, which may be defined in any other. */
struct reference {
    const char *name;
    const struct rule_file *file;
    struct span source;
    size_t depth; /* of the tests around it */
};

struct frame_set {
    const char *name;
    bool defined;
    struct test **alternatives;
    size_t alternative_count;
    size_t depth; /* of its own tests */
    struct reference *uses;
    size_t use_count;

    /* The latest answer, without which sets that name each other could take exponential time. */
    const struct frame *frame;
    uint64_t epoch;
    enum truth truth;
};

enum statement_kind { STATEMENT_SET, STATEMENT_FRAME, STATEMENT_THREAD, STATEMENT_REPEAT };

struct statement {
    enum statement_kind kind;
    struct path path; /* a STATEMENT_SET's; an attribute is of the latest frame */
    struct value value;
    uint64_t times;
    struct statement *body;
    struct statement *next;
};

struct example {
    const char *name;
    struct span source;
    bool matches;
    struct statement *statements;
    const char *expected_title;
    const char *expected_bucket;
};

enum field {
    FIELD_TITLE,
    FIELD_EXPLAIN,
    FIELD_ADVISE,
    FIELD_LINK,
    FIELD_OWNER,
    FIELD_BUCKET,
    FIELD_EVIDENCE,
    FIELD_CONFIDENCE,
    FIELD_NOTE,
    FIELD_COUNT
};

/* `VALUE if { guard } else ...`. Templates stay as the quoted text in the file, since few rules
 * ever fire. */
struct choice {
    struct span *templates;
    size_t template_count;
    enum confidence confidence;
    struct test *guard; /* NULL always holds */
    struct choice *otherwise;
    struct choice *next; /* the same field, given again */
};

struct rule {
    const char *id;
    const struct rule_file *file;
    struct span source;
    struct choice *fields[FIELD_COUNT];
    bool disabled;
    struct reference *supersedes;
    size_t supersedes_count;
    struct test *when;
    struct example *examples; /* a shipped rule's are read only when `thorough` */
    size_t example_count;

    /* While a shipped rule has only its ID and source; see deferred.h. */
    const char *body;
    const char *unread; /* the rest of `when`; NULL once the rule is whole */
    struct test *lines_read;
};

struct rules {
    struct arena *arena;
    struct regexes *regexes;
    bool thorough;
    bool has_user_files;
    bool tests_bucket;
    size_t crashes_judged;
    struct rule **all; /* by ID, once loaded */
    size_t count;
    struct map rules_by_id;
    struct message_block **messages;
    size_t message_count;
    struct map messages_by_id;
    struct string_list message_needles; /* gathered on first use */
    struct call_block **calls;
    size_t call_count;
    struct map calls_by_id;
    struct map sets_by_name;
    struct reference *set_uses;
    size_t set_use_count;
    struct map facts_by_name; /* to struct path */
    struct map arguments;     /* the names that rules read */
    struct test **log_tests;
    size_t log_test_count;
    uint64_t sets_hash;
    const char *digest;
    const struct regex *gave_up; /* ran into its limit in rules_frame_in_set() */
    const struct frame_set *gave_up_in;

    /* Counts the questions put to the rules. An answer that is kept holds for one epoch. */
    uint64_t epoch;
};

#endif
