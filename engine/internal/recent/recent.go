// Package recent holds what was used of late, so that a long record can be read in little memory.
package recent

// A Cache keeps two generations of values. When the young one is full it becomes the
// old one, so a value stays if it is used at least once in a generation. It is not safe
// for concurrent use.
type Cache[K comparable, V any] struct {
	// Limit is the size of a full generation.
	Limit int

	young, old map[K]sized[V]
	size       int // of the young
}

type sized[V any] struct {
	value V
	size  int
}

// Get finds a value, if it is still held.
func (c *Cache[K, V]) Get(key K) (value V, found bool) {
	held, found := c.young[key]
	if found {
		return held.value, true
	}
	held, found = c.old[key]
	if found {
		c.Put(key, held.value, held.size)
	}
	return held.value, found
}

// Put holds a value.
func (c *Cache[K, V]) Put(key K, value V, size int) {
	if c.young == nil || c.size >= c.Limit {
		c.young, c.old, c.size = map[K]sized[V]{}, c.young, 0
	}
	c.young[key] = sized[V]{value, size}
	c.size += size
}

// Clear lets go of every value.
func (c *Cache[K, V]) Clear() { c.young, c.old = nil, nil }
