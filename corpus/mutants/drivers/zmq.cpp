/* Threads that talk inside one process. */
#include "mut.h"
#include <string>
#include <thread>
#include <zmq.h>

static void send_text(void *socket, const std::string &text, int flags = 0)
{
    zmq_send(socket, text.data(), text.size(), flags);
}

static void echo(void *context, unsigned count)
{
    void *router = zmq_socket(context, ZMQ_ROUTER);
    zmq_bind(router, "inproc://desk");
    for (zmq_msg_t part, copy; count > 0; count--) {
        zmq_msg_init(&part);
        zmq_msg_init(&copy);
        zmq_msg_recv(&part, router, 0);
        zmq_msg_copy(&copy, &part);
        zmq_msg_send(&copy, router, zmq_msg_more(&part) ? ZMQ_SNDMORE : 0);
        zmq_msg_close(&part);
    }
    zmq_close(router);
}

static void ask(void *context)
{
    const unsigned count = 20 + rnd(400);
    std::thread desk(echo, context, 2 * count);
    void *dealer = zmq_socket(context, ZMQ_DEALER);
    char answer[64];
    zmq_connect(dealer, "inproc://desk");
    for (unsigned i = 0; i < count; i++)
        send_text(dealer, std::string(rnd(200), 'q'));
    for (unsigned i = 0; i < count; i++)
        zmq_recv(dealer, answer, sizeof answer, 0);
    desk.join();
    zmq_close(dealer);
}

static std::string topic()
{
    std::string name;
    for (unsigned i = 1 + rnd(4); i > 0; i--)
        name += static_cast<char>('a' + rnd(5));
    return name;
}

static void broadcast(void *context)
{
    void *station = zmq_socket(context, ZMQ_XPUB), *listeners[3];
    char news[64];
    zmq_bind(station, "inproc://news");
    for (void *&listener : listeners) {
        listener = zmq_socket(context, ZMQ_SUB);
        zmq_connect(listener, "inproc://news");
        for (unsigned i = 10 + rnd(40); i > 0; i--) {
            const std::string name = topic();
            zmq_setsockopt(listener, i % 3 ? ZMQ_SUBSCRIBE : ZMQ_UNSUBSCRIBE, name.data(),
                           name.size());
        }
    }
    while (zmq_recv(station, news, sizeof news, ZMQ_DONTWAIT) >= 0)
        send_text(station, topic() + std::string(rnd(120), 'n'));
    for (void *listener : listeners) {
        for (unsigned i = rnd(30); i > 0; i--)
            zmq_recv(listener, news, sizeof news, ZMQ_DONTWAIT);
        zmq_close(listener);
    }
    zmq_close(station);
}

int main(int argc, char **argv)
{
    int order[4];
    start(argc, argv, order, 4);
    for (const int job : order) {
        void *context = zmq_ctx_new();
        zmq_ctx_set(context, ZMQ_BLOCKY, 0);
        (job % 2 ? ask : broadcast)(context);
        zmq_ctx_term(context);
    }
    return 0;
}
