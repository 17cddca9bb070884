/* A client and a server that talk through memory. */
#include "mut.h"
#include <nghttp2/nghttp2.h>
#include <stdio.h>
#include <string.h>

static char filler[400];

static nghttp2_nv field(const char *name, const char *value, size_t length)
{
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), length, 0};
}

static ssize_t give_body(nghttp2_session *session, int32_t stream, uint8_t *to, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *data)
{
    const size_t size = 1 + rnd((unsigned)room);
    memset(to, 'b', size);
    *flags = rnd(3) ? NGHTTP2_DATA_FLAG_EOF : 0;
    return (ssize_t)size;
}

static int respond(nghttp2_session *server, const nghttp2_frame *frame, void *data)
{
    const nghttp2_nv fields[] = {field(":status", "200", 3), field("etag", filler, 1 + rnd(300))};
    if (frame->hd.type == NGHTTP2_HEADERS)
        nghttp2_submit_response(server, frame->hd.stream_id, fields, 2,
                                &(nghttp2_data_provider){.read_callback = give_body});
    return 0;
}

static void request(nghttp2_session *client, int32_t parent)
{
    char name[32];
    snprintf(name, sizeof name, "x-shelf-%u", rnd(30));
    const nghttp2_nv fields[] = {field(":method", "GET", 3), field(":scheme", "https", 5),
                                 field(":authority", "shop", 4), field(":path", "/cart", 5),
                                 field(name, filler, 1 + rnd(9) * 40)};
    nghttp2_priority_spec priority;
    nghttp2_priority_spec_init(&priority, parent, 1 + (int)rnd(200), (int)rnd(2));
    const int32_t stream = nghttp2_submit_request(client, &priority, fields, 5, NULL, NULL);
    if (rnd(9) == 0)
        nghttp2_submit_rst_stream(client, 0, stream, NGHTTP2_CANCEL);
    if (rnd(9) == 0)
        nghttp2_submit_ping(client, 0, NULL);
}

static void pass(nghttp2_session *from, nghttp2_session *to)
{
    const uint8_t *bytes;
    for (ssize_t size; (size = nghttp2_session_mem_send(from, &bytes)) > 0;)
        nghttp2_session_mem_recv(to, bytes, (size_t)size);
}

int main(int argc, char **argv)
{
    int order[4];
    start(argc, argv, order, 4);
    memset(filler, 'f', sizeof filler);
    for (int i = 0; i < 4; i++) {
        nghttp2_session_callbacks *callbacks;
        nghttp2_session *client, *server;
        const nghttp2_settings_entry settings[] = {
            {NGHTTP2_SETTINGS_HEADER_TABLE_SIZE, 1000 + 2000 * (unsigned)order[i]},
            {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, 20}};
        nghttp2_session_callbacks_new(&callbacks);
        nghttp2_session_client_new(&client, callbacks, NULL);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, respond);
        nghttp2_session_server_new(&server, callbacks, NULL);
        nghttp2_session_callbacks_del(callbacks);
        nghttp2_submit_settings(client, 0, settings, 2);
        nghttp2_submit_settings(server, 0, settings, 2);
        for (unsigned round = 3 + rnd(6); round > 0; round--) {
            pass(server, client);
            for (unsigned n = 1 + rnd(14); n > 0; n--)
                request(client, n % 2 ? 0 : 1 + 2 * (int)rnd(20));
            pass(client, server);
        }
        nghttp2_submit_goaway(server, 0, 1, 0, (uint8_t *)filler, rnd(100));
        if (order[i] % 2)
            pass(server, client);
        nghttp2_session_del(client);
        nghttp2_session_del(server);
    }
    return 0;
}
