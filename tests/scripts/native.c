/* What the scripts call. It is built with one of PYTHON, LUA, JAVA and NODE defined, or with none.
 */
#include <pthread.h>

int *volatile nowhere;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;

int fault(void)
{
    return *nowhere;
}

int visit(int (*callback)(void))
{
    return callback() + 1;
}

void lock_gate(void)
{
    pthread_mutex_lock(&gate);
}

/* Each interpreter's own header would declare the functions below. */
#ifdef LUA
void lua_callk(void *state, int arguments, int results, long context, void *resume);

int lua_fault(void *state)
{
    return fault() + !state;
}

int lua_visit(void *state)
{
    lua_callk(state, 0, 0, 0, 0);
    return 0;
}
#endif

#ifdef JAVA
int Java_Shop_fault(void)
{
    return fault() + 1;
}
#endif

#ifdef NODE
int napi_create_function(void *, const char *, unsigned long, void *(*)(void), void *, void **);

static void *node_fault(void)
{
    return &gate + fault();
}

void *napi_register_module_v1(void *environment)
{
    void *function;
    napi_create_function(environment, "fault", 5, node_fault, 0, &function);
    return function;
}
#endif
