/* Mutant schemata: MUT(n) is true when the environment says MUTANT=n. */
#ifndef MUT_H
#define MUT_H
#ifdef __cplusplus
extern "C" {
#endif
extern int mut_id;
#ifdef MUT_NEXT_NIGHT
__attribute__((weak)) int edits_counter;
__attribute__((weak)) int new_feature(int x)
{
    return x * edits_counter + mut_id;
}
#endif
int mut_cover(int site, const char *function);
unsigned rnd(unsigned below);
void start(int argc, char **argv, int *order, int jobs);
#ifdef __cplusplus
}
#endif
#ifdef MUT_COVER
#define MUT(n) (mut_id < 0 ? mut_cover(n, __func__) : mut_id == (n))
#else
#define MUT(n) __builtin_expect(mut_id == (n), 0)
#endif
#define MUTP(n, x) (__builtin_classify_type(x) == 5 && MUT(n))
#endif
