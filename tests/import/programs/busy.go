// Writes its own CPU profile to the file that it is given.
package main

import (
	"os"
	"runtime/pprof"
	"syscall"
)

var sink int

//go:noinline
func spin() {
	for i := 0; i < 10000000; i++ {
		sink += i
	}
}

func main() {
	file, err := os.Create(os.Args[1])
	if err != nil {
		panic(err)
	}
	pprof.StartCPUProfile(file)
	defer pprof.StopCPUProfile()
	for usage := (syscall.Rusage{}); usage.Utime.Nano() < 300e6; {
		spin()
		syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	}
}
