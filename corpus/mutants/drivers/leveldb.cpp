#include "leveldb/cache.h"
#include "leveldb/db.h"
#include "leveldb/env.h"
#include "leveldb/filter_policy.h"
#include "leveldb/write_batch.h"
#include "mut.h"
#include <cstdio>
#include <memory>
#include <string>
#include <thread>

// Its header has one path in the sources and another when installed.
namespace leveldb
{
Env *NewMemEnv(Env *base);
}

static std::string parcel(unsigned number)
{
    return "parcel-" + std::to_string(number * 7919 % 1500);
}

static void receive(leveldb::DB *db, unsigned first, unsigned count, unsigned length)
{
    for (unsigned i = first; i < first + count; i++) {
        leveldb::WriteBatch batch;
        batch.Put(parcel(i), std::string(length + i % 90, 'p'));
        if (i % 5 == 0)
            batch.Delete(parcel(i + 3));
        db->Write({}, &batch);
    }
}

static void take_stock(leveldb::DB *db)
{
    leveldb::ReadOptions then;
    then.snapshot = db->GetSnapshot();
    const std::unique_ptr<leveldb::Iterator> shelf(db->NewIterator(then));
    receive(db, rnd(900), 200 + rnd(300), 150);
    for (shelf->Seek(parcel(rnd(90))); shelf->Valid(); shelf->Next())
        shelf->value().ToString();
    shelf->SeekToLast();
    for (unsigned i = rnd(200); i > 0 && shelf->Valid(); i--)
        shelf->Prev();
    db->ReleaseSnapshot(then.snapshot);
}

static void work(leveldb::DB *db, int job)
{
    std::string value;
    if (job % 3 == 0) {
        std::thread other(receive, db, rnd(900), 200 + rnd(300), 100);
        receive(db, rnd(900), 300, 50 + rnd(200));
        other.join();
    } else if (job % 3 == 1) {
        take_stock(db);
    } else {
        db->CompactRange(nullptr, nullptr);
    }
    for (unsigned i = 0; i < 100; i++)
        db->Get({}, parcel(rnd(2000)), &value);
    db->GetProperty("leveldb.sstables", &value);
}

int main(int argc, char **argv)
{
    int order[6];
    start(argc, argv, order, 6);
    const std::unique_ptr<leveldb::Env> env(leveldb::NewMemEnv(leveldb::Env::Default()));
    const std::unique_ptr<leveldb::Cache> cache(leveldb::NewLRUCache(60000));
    const std::unique_ptr<const leveldb::FilterPolicy> filter(leveldb::NewBloomFilterPolicy(10));
    leveldb::Options options;
    options.env = env.get();
    options.block_cache = cache.get();
    options.filter_policy = filter.get();
    options.create_if_missing = true;
    options.write_buffer_size = 1 << 16;
    for (int day = 0; day < 2; day++) {
        leveldb::DB *db;
        if (!leveldb::DB::Open(options, "/depot", &db).ok())
            return puts("script failed") < 0;
        for (int i = 0; i < 3; i++)
            work(db, order[3 * day + i]);
        delete db;
    }
    return 0;
}
