package acp

import "runtime"

// growStack gives a request's new goroutine the stack that a turn needs, while
// there is little to copy. Grown by doubling, it costs a tenth of the time to the model.
//
//go:noinline
func growStack(fill bool) {
	if fill { // never: the frame is set aside all the same, and so not cleared
		var frame [20 << 10]byte
		runtime.KeepAlive(&frame)
	}
}
