/* Calls JNI by the slots that its specification gives, so as to need no header. */
enum { FATAL_ERROR = 18, GET_OBJECT_CLASS = 31 };

typedef void (*jni_function)(void *environment, const void *argument);

static volatile int calls;

void Java_Crash_giveUp(jni_function **environment)
{
    (*environment)[FATAL_ERROR](environment, "no such device");
    calls++;
}

void Java_Crash_misuse(jni_function **environment)
{
    static const long no_reference;
    (*environment)[GET_OBJECT_CLASS](environment, &no_reference);
    calls++;
}
