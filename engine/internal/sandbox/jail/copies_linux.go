package jail

import (
	"maps"
	"os"
	"path"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// copies keeps a mask from passing for the file that it hides.
//
// A mask can be read, since git and most readers of settings stop at a file that
// cannot. So cp, tar and rsync succeed, and make a file that looks right and is
// not. Such a file is removed before git can add it, or else as the command
// ends, and the command then fails.
type copies struct {
	mu sync.Mutex
	// changed are the paths in guarded folders that are yet to be looked at.
	changed map[string]bool
	found   bool
}

func (c *copies) watch(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changed[name] = true
}

// removeCopies reports whether it has removed a copy of a mask now, and whether ever.
func (b *broker) removeCopies() (now, ever bool) {
	c := &b.copies
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.changed) == 0 {
		return false, c.found
	}
	masks := sizesOfMasks(b.planned)
	for _, name := range slices.Sorted(maps.Keys(c.changed)) {
		if size := sizeOf(name); masks[size] && removeIfMask(name, size) {
			b.note(CopiedMask, name)
			now, c.found = true, true
		}
	}
	clear(c.changed)
	return now, c.found
}

// sizeOf gives 0 for all but a plain file.
func sizeOf(name string) int64 {
	if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

// sizesOfMasks leaves out that of an empty file, whose copy is a true one.
func sizesOfMasks(planned []Mount) map[int64]bool {
	sizes := map[int64]bool{}
	for _, m := range planned {
		if m.Kind == Mask {
			sizes[sizeOf(m.Path)] = true
		}
	}
	delete(sizes, 0)
	return sizes
}

// removeIfMask follows no link, so it acts only on the name that the guard has allowed.
func removeIfMask(name string, size int64) bool {
	dir, err := openExactly(path.Dir(name))
	if err != nil {
		return false
	}
	defer closeAll(dir)
	file, err := unix.Openat(dir, path.Base(name), unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer closeAll(file)
	var start [len(MaskText)]byte
	n, _ := unix.Read(file, start[:])
	return n > 0 && string(start[:n]) == maskText(size) && unix.Unlinkat(dir, path.Base(name), 0) == nil
}
