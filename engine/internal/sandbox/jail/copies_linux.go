package jail

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"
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
	sizes := maskSizes(b.planned)
	for _, name := range slices.Sorted(maps.Keys(c.changed)) {
		if info, err := os.Lstat(name); err == nil && info.Mode().IsRegular() && sizes[info.Size()] && removeIfMask(name) {
			b.note(CopiedMask, name)
			now, c.found = true, true
		}
	}
	clear(c.changed)
	return now, c.found
}

// maskSizes leaves out the masks that are too short to be told from other text.
func maskSizes(planned []Mount) map[int64]bool {
	const shortest = int64(len("# hidden"))
	sizes := map[int64]bool{}
	for _, m := range planned {
		if m.Kind != Mask {
			continue
		}
		if info, err := os.Lstat(m.Path); err == nil && info.Mode().IsRegular() && info.Size() >= shortest {
			sizes[info.Size()] = true
		}
	}
	return sizes
}

// removeIfMask follows no link, so it acts only on the name that the guard has allowed.
func removeIfMask(name string) bool {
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
	return n > 0 && strings.HasPrefix(MaskText, string(start[:n])) && unix.Unlinkat(dir, path.Base(name), 0) == nil
}
