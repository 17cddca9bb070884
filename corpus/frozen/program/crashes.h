#ifndef CRASHES_H
#define CRASHES_H

#define FRAME __attribute__((noipa))

#ifdef __cplusplus
extern "C" {
#endif

extern volatile int steps;

void settle(int amount);
void load_ledger(int amount);
void outer_without_tables(int amount);

#ifdef __cplusplus
}
#endif

#endif
