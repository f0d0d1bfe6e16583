package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets how much garbage may gather beside some live bytes, and does so anew after each collection.
//
// A small heap may triple, which lets a short run end before its first collection. A large
// one, as a batch makes, may grow by a quarter, so that memory stays near what the job needs.
func paceCollector(live uint64) {
	const spareBytes, leastPercent, mostPercent = 4 << 20, 25, 200
	debug.SetGCPercent(int(min(max(100*spareBytes/(live+1), leastPercent), mostPercent)))
	// Nothing refers to the new pointer, so the next collection runs its cleanup.
	runtime.AddCleanup(new(*int), func(name string) {
		samples := []metrics.Sample{{Name: name}}
		metrics.Read(samples)
		paceCollector(samples[0].Value.Uint64())
	}, "/gc/heap/live:bytes")
}
