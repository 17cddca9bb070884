/* Timers, the pool of threads, files of its own and a pipe, on one loop. */
#include "mut.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static char filler[3000];

static void forget(uv_handle_t *handle)
{
    free(handle);
}

static void ring(uv_timer_t *timer)
{
    uv_close((uv_handle_t *)timer, forget);
}

static void done(uv_fs_t *request)
{
    uv_dirent_t entry;
    for (unsigned i = rnd(9); request->fs_type == UV_FS_SCANDIR && i > 0; i--)
        uv_fs_scandir_next(request, &entry);
    uv_fs_req_cleanup(request);
    free(request);
}

static void use_files(uv_loop_t *loop)
{
    uv_buf_t pieces[9];
    uv_fs_t request;
    char name[40];
    snprintf(name, sizeof name, "note-%0*u", (int)(1 + rnd(30)), rnd(3));
    const int file = uv_fs_open(loop, &request, name, O_CREAT | O_RDWR, 0600, NULL);
    for (int i = 0; i < 9; i++)
        pieces[i] = uv_buf_init(filler, 1 + rnd(100));
    uv_fs_write(loop, malloc(sizeof request), file, pieces, 1 + rnd(9), 0, done);
    uv_fs_realpath(loop, malloc(sizeof request), name, done);
    uv_fs_scandir(loop, malloc(sizeof request), ".", 0, done);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_fs_read(loop, malloc(sizeof request), file, pieces, 1 + rnd(9), 0, done);
    uv_fs_unlink(loop, malloc(sizeof request), name, done);
}

static void give_room(uv_handle_t *handle, size_t wanted, uv_buf_t *room)
{
    *room = uv_buf_init(malloc(2000), 2000);
}

static void take(uv_stream_t *end, ssize_t size, const uv_buf_t *room)
{
    free(room->base);
    if (size < 0)
        uv_close((uv_handle_t *)end, forget);
}

static void written(uv_write_t *request, int status)
{
    if (request->data)
        uv_close((uv_handle_t *)request->handle, forget);
    free(request);
}

static void use_pipe(uv_loop_t *loop)
{
    uv_file files[2];
    uv_pipe_t *ends[2];
    uv_buf_t pieces[9];
    uv_pipe(files, UV_NONBLOCK_PIPE, UV_NONBLOCK_PIPE);
    for (int i = 0; i < 2; i++) {
        uv_pipe_init(loop, ends[i] = malloc(sizeof **ends), 0);
        uv_pipe_open(ends[i], files[i]);
    }
    uv_read_start((uv_stream_t *)ends[0], give_room, take);
    for (unsigned left = 3 + rnd(20); left > 0; left--) {
        uv_write_t *request = malloc(sizeof *request);
        request->data = left == 1 ? request : NULL;
        for (int i = 0; i < 9; i++)
            pieces[i] = uv_buf_init(filler, 1 + rnd(sizeof filler));
        uv_write(request, (uv_stream_t *)ends[1], pieces, 1 + rnd(9), written);
    }
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    memset(filler, 'f', sizeof filler);
    for (int i = 0; i < 6; i++) {
        uv_loop_t *loop = uv_loop_new();
        for (unsigned n = 2 + rnd(20); n > 0; n--) {
            uv_timer_t *timer = malloc(sizeof *timer);
            uv_timer_init(loop, timer);
            uv_timer_start(timer, ring, rnd(3), 0);
        }
        for (unsigned n = 1 + rnd(6); n > 0; n--)
            (order[i] % 2 ? use_files : use_pipe)(loop);
        uv_run(loop, UV_RUN_DEFAULT);
        uv_loop_delete(loop);
    }
    return 0;
}
