// usage: app channel|locks|hang|map|other-map|many COUNT
package main

import (
	"net/textproto"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"
)

var accounts, ledger sync.Mutex

// Small enough to be inlined.
func next(jobs chan int) int { return <-jobs }

//go:noinline
func worker(jobs chan int, ready *sync.WaitGroup) {
	ready.Done()
	next(jobs)
}

//go:noinline
func pool(count int) {
	var ready sync.WaitGroup
	jobs := make(chan int)
	for i := 0; i < count; i++ {
		ready.Add(1)
		go worker(jobs, &ready)
	}
	ready.Wait()
}

//go:noinline
func collect() {
	results := make(chan int)
	results <- 1
}

//go:noinline
func transfer(first, second *sync.Mutex, held *sync.WaitGroup) {
	first.Lock()
	held.Done()
	held.Wait()
	second.Lock()
}

//go:noinline
func settle() {
	var held sync.WaitGroup
	held.Add(2)
	go transfer(&accounts, &ledger, &held)
	transfer(&ledger, &accounts, &held)
}

//go:noinline
func heartbeat() {
	time.Sleep(200 * time.Millisecond)
	quit := exec.Command("sh", "-c", "sleep 0.2; kill -QUIT $PPID")
	quit.Start()
	time.Sleep(time.Minute)
}

//go:noinline
func count(totals map[int]int) {
	for i := 0; ; i++ {
		totals[i&63]++
	}
}

//go:noinline
func label(header textproto.MIMEHeader) {
	for i := 0; ; i++ {
		header.Set("Count", "1")
	}
}

func main() {
	switch os.Args[1] {
	case "channel":
		pool(3)
		collect()
	case "locks":
		settle()
	case "hang":
		go heartbeat()
		pool(3)
		settle()
	case "map":
		totals := map[int]int{}
		go count(totals)
		count(totals)
	case "other-map":
		header := textproto.MIMEHeader{}
		go label(header)
		label(header)
	case "many":
		size, _ := strconv.Atoi(os.Args[2])
		pool(size)
		collect()
	}
}
