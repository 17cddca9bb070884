/* ledger COMMAND NUMBER [thread|handler]: a book-keeping program with a bug in every command. */
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support.h"

struct account {
    const char *owner;
    const char *memo;
    long balance;
    struct account *parent;
    void (*audit)(struct account *);
};

static struct account *volatile missing;
static char *volatile no_text;
static char *volatile held;
static volatile long total;
static struct account blank;
static struct account *volatile fresh = &blank;

/* Helpers that the optimiser can inline. */

static void discard(void *block)
{
    if (block)
        free(block);
}

static void move_bytes(void *to, const void *from, size_t size)
{
    memcpy(to, from, size);
}

static void complain_and_quit(const char *why, long detail)
{
    fprintf(stderr, "ledger: %s (%ld)\n", why, detail);
    abort();
}

static void insist(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "ledger: expected %s\n", what);
        abort();
    }
}

/* One bug with several callers. */

static void credit(struct account *account, long amount)
{
    account->balance += amount;
}

static void deposit(long n)
{
    credit(missing, n);
    total++;
}

static void refund(long n)
{
    total--;
    credit(missing, -n);
}

static void interest(long n)
{
    credit(fresh->parent, n / 100 + 1);
}

/* Different bugs that end in strlen and memcpy. */

static size_t owner_width(const struct account *account)
{
    return strlen(account->owner) + 2;
}

static void statement(long n)
{
    total = (long)owner_width(fresh) + n;
}

static void envelope(long n)
{
    total = (long)owner_width(fresh) * n;
}

static void memo(long n)
{
    total = (long)strlen(fresh->memo) + n;
}

static void export_row(long n)
{
    char row[256];
    memcpy(row, no_text, (size_t)n % 200 + 40);
    puts(row);
}

static void import_row(long n)
{
    static const char row[256] = "1,2,3";
    memcpy(no_text, row, (size_t)n % 200 + 40);
}

static void backup(long n)
{
    move_bytes(no_text, &blank, (size_t)n % 8 + 30);
    total++;
}

static void restore(long n)
{
    move_bytes(&blank, no_text, (size_t)n % 8 + 30);
}

static void snapshot(long n)
{
    held = duplicate_bytes(no_text, (size_t)n + 40);
}

static void archive(long n)
{
    total += n;
    held = duplicate_bytes(fresh->memo, (size_t)n + 64);
}

/* Different bugs that end in a wrapper of free. */

static void close_book(long n)
{
    held = malloc((size_t)n + 8);
    give_back(held);
    give_back(held);
    total++;
}

static void close_period(long n)
{
    held = malloc((size_t)n + 16);
    give_back(held);
    give_back(held);
}

static void drop_draft(long n)
{
    held = malloc((size_t)n + 24);
    discard(held);
    discard(held);
}

static void drop_receipt(long n)
{
    held = malloc((size_t)n + 32);
    discard(held);
    total++;
    discard(held);
    total++;
}

static void trim_name(long n)
{
    held = calloc(1, (size_t)n + 64);
    held++;
    free(held);
}

/* Different bugs that end in a helper that never returns. */

static void reconcile(long n)
{
    if (n != total)
        fatal("books differ by %ld\n", n - total);
}

static void convert(long n)
{
    if (n > 0)
        fatal("no rate for currency %ld\n", n);
    total = n;
}

static void transfer(long n)
{
    if (n > fresh->balance)
        complain_and_quit("overdrawn", n);
    total -= n;
}

static void post(long n)
{
    if (n != -1)
        complain_and_quit("period is closed", n);
    total += n;
}

static void lock_vault(long n)
{
    if (n)
        stop_the_world((int)n);
}

static void rotate_keys(long n)
{
    if (n > total)
        stop_the_world(2);
}

static void approve(long n)
{
    insist(n < 0, "a negative amount");
    total = n;
}

static void sign_off(long n)
{
    insist(fresh->owner != NULL, "an owner");
    total = n;
}

/* Not helpers, though they never return. */

static void unfinished_feature(void)
{
    abort();
}

static void forecast(long n)
{
    total = n;
    unfinished_feature();
}

static void budget(long n)
{
    total = -n;
    unfinished_feature();
}

static void check_limit(long amount, long limit)
{
    if (amount > limit) {
        fprintf(stderr, "%ld is over the limit\n", amount);
        abort();
    }
    total += amount;
}

static void pay_rent(long n)
{
    check_limit(900, 100);
    total = n;
}

static void pay_wages(long n)
{
    check_limit(n, 0);
}

/* Two assertions in one function. */

static void validate(long day, long month)
{
    assert(day <= 31);
    assert(month <= 12);
    total = day + month;
}

static void book_day(long n)
{
    validate(n + 31, 1);
}

static void book_month(long n)
{
    validate(1, n + 12);
}

/* Recursion. */

static long sum_tree(struct account *account, long depth)
{
    if (depth == 0)
        return account->parent->balance;
    total = sum_tree(account, depth - 1);
    return total + depth;
}

static void consolidate(long n)
{
    total = sum_tree(fresh, n);
}

static long follow_alias(long n)
{
    char name[64];
    snprintf(name, sizeof name, "alias %ld", n);
    total = n < 0 ? 0 : follow_alias(n + 1);
    return total + name[6];
}

static void resolve(long n)
{
    total = follow_alias(n);
}

static long parse_sum(long n);

static long parse_term(long n)
{
    total = n < 0 ? 0 : parse_sum(n + 1);
    return total * 2;
}

static long parse_sum(long n)
{
    total = parse_term(n + 1);
    return total + 1;
}

static void formula(long n)
{
    total = n % 2 ? parse_sum(n) : parse_term(n);
}

/* Other faults. */

static long share(long amount, long people)
{
    return amount / people;
}

static void split_bill(long n)
{
    total = share(n, fresh->balance);
}

static void split_tip(long n)
{
    total = share(n / 10 + 7, total);
}

static void run_audit(long n)
{
    fresh->audit(fresh);
    total = n;
}

static void look_up(long n)
{
    static volatile long table[16];
    total = table[n << 36];
}

static void rename_book(long n)
{
    held = (char *)"general";
    held[n % 4] = 'G';
}

static int by_owner(const void *a, const void *b)
{
    return strcmp(((const struct account *)a)->owner, ((const struct account *)b)->owner);
}

static void sort_accounts(long n)
{
    struct account accounts[32] = {0};
    qsort(accounts, (size_t)n % 30 + 2, sizeof *accounts, by_owner);
}

static const char *command;
static long number;

#define COMMAND(name)                                                                              \
    if (strcmp(command, #name) == 0)                                                               \
    name(number)

static void *serve(void *unused)
{
    COMMAND(deposit);
    COMMAND(refund);
    COMMAND(interest);
    COMMAND(statement);
    COMMAND(envelope);
    COMMAND(memo);
    COMMAND(export_row);
    COMMAND(import_row);
    COMMAND(backup);
    COMMAND(restore);
    COMMAND(snapshot);
    COMMAND(archive);
    COMMAND(close_book);
    COMMAND(close_period);
    COMMAND(drop_draft);
    COMMAND(drop_receipt);
    COMMAND(trim_name);
    COMMAND(reconcile);
    COMMAND(convert);
    COMMAND(transfer);
    COMMAND(post);
    COMMAND(lock_vault);
    COMMAND(rotate_keys);
    COMMAND(approve);
    COMMAND(sign_off);
    COMMAND(forecast);
    COMMAND(budget);
    COMMAND(pay_rent);
    COMMAND(pay_wages);
    COMMAND(book_day);
    COMMAND(book_month);
    COMMAND(consolidate);
    COMMAND(resolve);
    COMMAND(formula);
    COMMAND(split_bill);
    COMMAND(split_tip);
    COMMAND(run_audit);
    COMMAND(look_up);
    COMMAND(rename_book);
    COMMAND(sort_accounts);
    return unused;
}

int main(int argc, char **argv)
{
    command = argv[1];
    number = atol(argv[2]);
    const char *mode = argc > 3 ? argv[3] : "";
    if (strcmp(mode, "handler") == 0)
        install_crash_handler();
    pthread_t thread;
    if (strcmp(mode, "thread") != 0)
        serve(NULL);
    else if (pthread_create(&thread, NULL, serve, NULL) == 0)
        pthread_join(thread, NULL);
    return 0;
}
