// Package conformance holds the tests that every provider protocol must pass,
// against servers on loopback that refuse what the real ones refuse.
package conformance
