// SPDX-License-Identifier: GPL-2.0-or-later
package main

type Item struct {
	kind  int8
	count int64
	rate  float64
}

var sink int

//go:noinline
func price(a int32, b int64) int64 {
	return int64(a) + b
}

//go:noinline
func label(name string, _ int, item Item, row [3]int, far, near int, rest []byte,
	last uint8) (total int, half float64) {
	sink = int(item.kind) + int(item.count) + row[1] + far + near + int(last)
	return len(name) + len(rest), item.rate / 2
}

// It is inlined too, so its debug information is in two parts.
func split(a int) (_ int, positive bool) { return a + 1, a > 0 }

var splitter = split

func main() {
	split(1)
	splitter(4)
	price(-1, 2)
	label("abc", 0, Item{-3, 4, 1.5}, [3]int{0, 5, 0}, 6, 7, make([]byte, 8, 9), 10)
}
