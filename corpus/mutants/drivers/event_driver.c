#include "mut.h"
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

static char filler[6000];

static void fill(struct evbuffer *buffer)
{
    for (unsigned i = 3 + rnd(12); i > 0; i--) {
        evbuffer_add_printf(buffer, "order %u %.*s\r\n", i, (int)rnd(900), filler);
        if (i % 3 == 0)
            evbuffer_add_reference(buffer, filler, 1 + rnd(3000), NULL, NULL);
        if (i % 4 == 0)
            evbuffer_prepend(buffer, filler, 1 + rnd(1500));
    }
}

static void shuffle(void)
{
    struct evbuffer *one = evbuffer_new(), *other = evbuffer_new(), *view = evbuffer_new();
    char taken[700];
    for (unsigned i = 2 + rnd(5); i > 0; i--) {
        fill(one);
        evbuffer_expand(other, rnd(5000));
        evbuffer_remove_buffer(one, other, rnd(4000));
        evbuffer_pullup(one, rnd(2500));
        evbuffer_search(one, "order 2", 7, NULL);
        (i % 2 ? evbuffer_add_buffer : evbuffer_prepend_buffer)(other, one);
        evbuffer_remove(other, taken, rnd(sizeof taken));
    }
    evbuffer_add_buffer_reference(view, other);
    evbuffer_free(other);
    for (char *line; (line = evbuffer_readln(view, NULL, EVBUFFER_EOL_CRLF));)
        free(line);
    evbuffer_free(view);
    evbuffer_free(one);
}

static void answer(struct bufferevent *end, void *left)
{
    if (--*(int *)left > 0)
        fill(bufferevent_get_output(end));
    evbuffer_drain(bufferevent_get_input(end), 1 << 20);
}

static void converse(struct event_base *base)
{
    struct bufferevent *ends[2];
    int left = 4 + (int)rnd(9);
    bufferevent_pair_new(base, BEV_OPT_CLOSE_ON_FREE, ends);
    ends[1] = bufferevent_filter_new(ends[1], NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        bufferevent_setcb(ends[i], answer, NULL, NULL, &left);
        bufferevent_enable(ends[i], EV_READ | EV_WRITE);
    }
    fill(bufferevent_get_output(ends[0]));
    event_base_dispatch(base);
    bufferevent_free(ends[0]);
    bufferevent_free(ends[1]);
    event_base_dispatch(base);
}

static void ring(evutil_socket_t none, short what, void *count)
{
    *(int *)count += none + what;
}

static void set_alarms(struct event_base *base)
{
    struct event *alarms[40];
    const unsigned count = 10 + rnd(30);
    int rung = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct timeval soon = {0, rnd(4)};
        alarms[i] = evtimer_new(base, ring, &rung);
        event_priority_set(alarms[i], (int)rnd(3));
        evtimer_add(alarms[i], i % 3 ? &soon : event_base_init_common_timeout(base, &soon));
        event_base_once(base, -1, EV_TIMEOUT, ring, &rung, &soon);
    }
    evtimer_del(alarms[rnd(count)]);
    event_base_dispatch(base);
    for (unsigned i = 0; i < count; i++)
        event_free(alarms[i]);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    memset(filler, 'f', sizeof filler);
    for (int i = 0; i < 6; i++) {
        struct event_base *base = event_base_new();
        event_base_priority_init(base, 3);
        if (order[i] % 3 == 0)
            shuffle();
        else
            (order[i] % 3 == 1 ? converse : set_alarms)(base);
        event_base_free(base);
    }
    return 0;
}
