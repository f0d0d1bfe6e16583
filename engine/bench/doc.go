// Package bench measures Catena beside other libraries. It is a module of its
// own, so that Catena does not depend on them.
package bench
