/* Native code for a runtime to call: a write through a null pointer, one call down. */
struct totals {
    long reserved[3];
    long sum;
};

__attribute__((noinline, weak)) void store_total(struct totals *totals)
{
    totals->sum = 1;
}

int update(struct totals *totals)
{
    store_total(totals);
    return 1;
}

/* The JNI name of Crash.update(long). */
int Java_Crash_update(void *environment, void *class, long totals)
{
    (void)environment, (void)class;
    return update((struct totals *)totals) + 1;
}
