package chains

// ReadsIndex reports whether a map's body may read its item's place in the list.
func (b *Body) ReadsIndex() bool {
	return b.Chain == nil && anyTask(b.Tasks, func(t *Task) bool { return t.readsName("index") })
}
