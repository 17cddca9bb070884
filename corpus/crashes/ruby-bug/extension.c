/* An extension that reports a bug as it is loaded. */
void rb_bug(const char *format, ...) __attribute__((noreturn));

volatile int row;

void Init_extension(void)
{
    rb_bug("row %d of %s is gone", row, "the ledger");
}
