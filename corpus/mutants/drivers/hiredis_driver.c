#include "mut.h"
#include <hiredis/hiredis.h>
#include <stdio.h>

static void read_replies(int count)
{
    redisReader *reader = redisReaderCreate();
    for (int i = 0; i < count; i++) {
        char text[3000];
        int length = 2 + (int)rnd(rnd(5) ? 60 : 2000);
        int size = sprintf(text, "*4\r\n$%d\r\n%0*d\r\n:%d\r\n*2\r\n+OK\r\n$-1\r\n-ERR no\r\n",
                           length, length, i, i);
        size_t half = rnd((unsigned)size);
        void *reply;
        redisReaderFeed(reader, text, half);
        redisReaderGetReply(reader, &reply);
        redisReaderFeed(reader, text + half, (size_t)size - half);
        if (redisReaderGetReply(reader, &reply) != REDIS_OK || !reply)
            puts("script failed");
        freeReplyObject(reply);
    }
    redisReaderFeed(reader, rnd(2) ? "*2\r\n:1\r\n@x" : "*3\r\n:1\r\n:2", 10);
    redisReaderGetReply(reader, NULL);
    redisReaderFree(reader);
}

static void write_commands(int count)
{
    sds line = sdsnew("set");
    for (int i = 0; i < count; i++) {
        char *command;
        line = sdscatfmt(sdscatprintf(line, " \"k %0*d\"", 1 + (int)rnd(30), i), " %i", i);
        redisFormatCommand(&command, "SET %s:%d %b", "key", i, line, sdslen(line));
        redisFreeCommand(command);
        int words;
        sds *parts = i % 2 ? sdssplitargs(line, &words)
                           : sdssplitlen(line, (int)sdslen(line), " ", 1, &words);
        redisFormatCommandArgv(&command, words, (const char **)parts, NULL);
        redisFreeCommand(command);
        sdsfreesplitres(parts, words);
        line = sdsRemoveFreeSpace(line);
    }
    sdsfree(line);
}

int main(int argc, char **argv)
{
    int order[8];
    start(argc, argv, order, 8);
    for (int i = 0; i < 8; i++)
        (order[i] % 2 ? read_replies : write_commands)(3 + (int)rnd(30));
    return 0;
}
