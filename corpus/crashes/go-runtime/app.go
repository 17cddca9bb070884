// usage: app nil|overflow|c|assert
package main

// #include <assert.h>
// void check_in_c(int rows) { assert(rows > 0); }
// void store_in_c(int *where) { *where = 1; }
import "C"
import (
	"os"
	"runtime/debug"
)

//go:noinline
func store(where *int) { *where = 1 }

//go:noinline
func descend(depth int) int { return descend(depth+1) + 1 }

//go:noinline
func dispatch(how string) {
	switch how {
	case "nil":
		store(nil)
	case "overflow":
		debug.SetMaxStack(1 << 20)
		descend(0)
	case "c":
		C.store_in_c(nil)
	case "assert":
		C.check_in_c(0)
	}
}

func main() { dispatch(os.Args[1]) }
