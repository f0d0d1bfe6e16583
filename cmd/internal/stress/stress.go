// Package stress sizes the fault tests: short by default, and long with CATENA_STRESS=1.
package stress

import (
	"hash/fnv"
	"math/rand/v2"
	"os"
	"testing"
)

// Size picks how much a test does.
func Size(short, long int) int {
	if os.Getenv("CATENA_STRESS") == "1" {
		return long
	}
	return short
}

// Rand is seeded by the test's name, so a test draws the same numbers when it runs alone.
func Rand(t testing.TB) *rand.Rand {
	seed := fnv.New64a()
	seed.Write([]byte(t.Name()))
	return rand.New(rand.NewPCG(seed.Sum64(), 0))
}
