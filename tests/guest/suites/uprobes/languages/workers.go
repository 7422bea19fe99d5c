// SPDX-License-Identifier: GPL-2.0-or-later
// Goroutines whose stacks grow and move between threads, and a panic that is recovered.
package main

import (
	"os"
	"runtime"
)

//go:noinline
func climb(depth int) int {
	var room [1500]byte
	room[depth] = 1
	runtime.Gosched()
	if depth == 0 {
		return int(room[len(os.Args)-1])
	}
	return climb(depth-1) + int(room[depth])
}

//go:noinline
func fail(how []int) int { return how[3] }

//go:noinline
func survive() (result int) {
	defer func() {
		recover()
		result = 9
	}()
	return fail(nil)
}

func main() {
	results := make(chan int)
	for i := 0; i < 5; i++ {
		go func() { results <- climb(10) }()
	}
	sum := survive()
	for i := 0; i < 5; i++ {
		sum += <-results
	}
	println(sum)
	os.Exit(3)
}
