// Panics or fails in the way that the first argument names.
package main

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
	"unsafe"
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
		println("fatal error: only a line in the log")
		lock.Unlock()
	case "unsigned":
		panic(uint8(200))
	case "wild":
		credit((*account)(unsafe.Pointer(uintptr(len(os.Args)) << 44)))
	case "quit":
		println("fatal error: only a line in the log")
		exec.Command("sh", "-c", "kill -QUIT $PPID").Run()
		time.Sleep(time.Minute)
	case "asleep":
		lock.Lock()
		lock.Lock()
	}
}
