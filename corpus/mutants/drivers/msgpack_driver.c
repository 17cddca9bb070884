#include "mut.h"
#include <msgpack.h>

static char filler[400];

static void pack_order(msgpack_packer *packer)
{
    const unsigned lines = 1 + rnd(30);
    msgpack_pack_map(packer, lines);
    for (unsigned i = 0; i < lines; i++) {
        msgpack_pack_str_with_body(packer, filler, 1 + rnd(sizeof filler));
        msgpack_pack_array(packer, 3);
        msgpack_pack_int(packer, (int)rnd(90000));
        msgpack_pack_double(packer, i / 3.0);
        msgpack_pack_bin_with_body(packer, filler, rnd(60));
    }
}

static void receive(msgpack_unpacker *unpacker, const struct iovec *piece, msgpack_unpacked *last)
{
    static char shown[30000];
    msgpack_unpacked order;
    msgpack_unpacked_init(&order);
    msgpack_unpacker_reserve_buffer(unpacker, piece->iov_len);
    memcpy(msgpack_unpacker_buffer(unpacker), piece->iov_base, piece->iov_len);
    msgpack_unpacker_buffer_consumed(unpacker, piece->iov_len);
    while (msgpack_unpacker_next(unpacker, &order) == MSGPACK_UNPACK_SUCCESS) {
        if (!msgpack_object_equal(order.data, last->data))
            msgpack_object_print_buffer(shown, sizeof shown, order.data);
        msgpack_unpacked_destroy(last);
        *last = order;
        msgpack_unpacked_init(&order);
    }
    msgpack_unpacked_destroy(&order);
}

int main(int argc, char **argv)
{
    int order[4];
    start(argc, argv, order, 4);
    memset(filler, 'f', sizeof filler);
    for (int i = 0; i < 4; i++) {
        msgpack_vrefbuffer *wire = msgpack_vrefbuffer_new(100, 200 + 300 * (size_t)order[i]);
        msgpack_packer *packer = msgpack_packer_new(wire, msgpack_vrefbuffer_write);
        msgpack_unpacker *unpacker = msgpack_unpacker_new(64 + rnd(3000));
        msgpack_unpacked last;
        msgpack_unpacked_init(&last);
        for (int day = 0; day < 2; day++) {
            for (unsigned n = 2 + rnd(9); n > 0; n--)
                pack_order(packer);
            for (size_t n = 0; n < msgpack_vrefbuffer_veclen(wire); n++)
                receive(unpacker, &msgpack_vrefbuffer_vec(wire)[n], &last);
            msgpack_vrefbuffer_clear(wire);
        }
        msgpack_unpacker_free(unpacker);
        msgpack_unpacked_destroy(&last);
        msgpack_packer_free(packer);
        msgpack_vrefbuffer_free(wire);
    }
    return 0;
}
