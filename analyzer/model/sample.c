#include "model/sample.h"

#include <libdeflate.h>

#include "base/heap.h"
#include "model/report_json.h"

struct sample sample_of(const struct report *report)
{
    const struct diagnosis *cause = verdict_cause(&report->verdict);
    const struct frame *culprit = report_culprit(report);
    return (struct sample){
        .signature = report->verdict.bucket.signature,
        .title = cause ? cause->title : "No rule matched",
        .rule = cause ? cause->rule : NULL,
        .function = culprit ? frame_label(culprit, report->crash->arena) : NULL,
        .module = culprit ? culprit->module : NULL,
    };
}

void sample_pack(struct sample *sample, const char *json, struct arena *arena)
{
    struct libdeflate_compressor *packer = libdeflate_alloc_compressor(1);
    if (!packer)
        heap_exhausted();
    sample->size = strlen(json);
    const size_t room = libdeflate_deflate_compress_bound(packer, sample->size);
    void *packed = heap_resize(NULL, room, 1);
    const size_t size = libdeflate_deflate_compress(packer, json, sample->size, packed, room);
    sample->packed = (struct bytes){arena_copy(arena, packed, size), size};
    free(packed);
    libdeflate_free_compressor(packer);
}

struct sample sample_keep(const struct report *report, struct arena *arena)
{
    SCOPED(text_free) struct text json = {0};
    report_to_json(report, JSON_ONE_LINE, &json);
    struct sample sample = sample_of(report);
    const char **texts[] = {&sample.signature, &sample.title, &sample.rule, &sample.function,
                            &sample.module};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_string(arena, *texts[i]);
    sample_pack(&sample, json.data, arena);
    return sample;
}

struct report sample_open(const struct sample *sample, struct arena *arena)
{
    struct libdeflate_decompressor *unpacker = libdeflate_alloc_decompressor();
    if (!unpacker)
        heap_exhausted();
    uint8_t *data = ARENA_ARRAY(arena, uint8_t, sample->size);
    libdeflate_deflate_decompress(unpacker, sample->packed.data, sample->packed.size, data,
                                  sample->size, NULL);
    libdeflate_free_decompressor(unpacker);

    struct report report;
    struct error err;
    if (!report_from_json(&(struct bytes){data, sample->size}, "the sample", arena, &report,
                          &err)) {
        report = (struct report){.crash = crash_new(arena)};
        crash_warn(report.crash, "sample-unread", "%s", err.message);
    }
    /* A person may have merged or split its bucket. */
    report.verdict.bucket.signature = sample->signature;
    report.verdict.bucket.id = bucket_id_of(sample->signature, arena);
    return report;
}
