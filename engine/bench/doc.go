// Package bench measures Catena as its jobs grow, and beside other libraries. It
// is a module of its own, so that Catena does not depend on them.
package bench
