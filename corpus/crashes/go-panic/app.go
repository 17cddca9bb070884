// Panics or fails in the way that the first argument names.
package main

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
)

type account struct{ id, balance int }

var missing *account

//go:noinline
func lookup(index int) int {
	return []int{1, 2, 3}[index]
}

//go:noinline
func credit(to *account) {
	to.balance++
}

func survive() {
	defer func() { recover() }()
	panic("this one is recovered")
}

func main() {
	survive()
	var lock sync.Mutex
	switch os.Args[1] {
	case "index":
		lookup(len(os.Args) + 3)
	case "error":
		go func() { panic(errors.New("the queue is closed")) }()
		select {}
	case "nil":
		credit(missing)
	case "unlock":
		lock.Unlock()
	case "quit":
		println("fatal error: only a line in the log")
		exec.Command("sh", "-c", "kill -QUIT $PPID").Run()
		time.Sleep(time.Minute)
	case "asleep":
		lock.Lock()
		lock.Lock()
	}
}
