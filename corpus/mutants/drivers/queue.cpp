#include "concurrentqueue/concurrentqueue.h"
#include "libcuckoo/cuckoohash_map.hh"
#include "mut.h"
#include <memory>
#include <string>
#include <thread>
#include <vector>

struct Job {
    virtual ~Job() = default;
    virtual size_t run() const = 0;
};

struct Order : Job {
    explicit Order(int id) : customer("a customer whose number is " + std::to_string(id))
    {
    }
    size_t run() const override
    {
        return std::hash<std::string>()(customer);
    }
    std::string customer;
};

using Queue = moodycamel::ConcurrentQueue<std::shared_ptr<Job>>;
using Totals = libcuckoo::cuckoohash_map<size_t, std::string>;

static void produce(Queue &queue, int count, bool with_token)
{
    moodycamel::ProducerToken token(queue);
    std::vector<std::shared_ptr<Job>> batch;
    for (int i = 0; i < count; i++) {
        batch.push_back(std::make_shared<Order>(i));
        if (with_token)
            queue.enqueue(token, batch.back());
        else
            queue.enqueue(batch.back());
    }
    queue.enqueue_bulk(batch.begin(), batch.size() / 2);
}

static void consume(Queue &queue, Totals &totals, int count)
{
    std::shared_ptr<Job> job;
    for (int i = 0; i < count && queue.try_dequeue(job); i++) {
        size_t key = job->run();
        totals.upsert(
            key, [](std::string &log) { log += " and again"; }, "seen for the first time");
        if (i % 5 == 0)
            totals.erase(key);
    }
}

static void shift()
{
    auto queue = std::make_unique<Queue>(32 * rnd(4));
    auto totals = std::make_unique<Totals>(8);
    for (int round = 0; round < 2; round++) {
        std::vector<std::thread> workers;
        for (int i = 0; i < 3; i++)
            workers.emplace_back([&, i, made = 20 + rnd(1400), taken = rnd(900)] {
                produce(*queue, made, i % 2);
                consume(*queue, *totals, taken);
            });
        for (std::thread &worker : workers)
            worker.join();
    }
    Totals copy(*totals);
    copy.rehash(4 + rnd(8));
    totals->clear();
}

int main(int argc, char **argv)
{
    int order[1];
    start(argc, argv, order, 1);
    shift();
    shift();
}
