package config

import "sync"

// A snapshot holds what every look-up for one project starts by finding out.
type snapshot struct {
	dir      string
	project  func() (root string, trusted bool)
	settings func() (*Config, error)
}

// At returns a Home that reads the settings, and finds and checks the project
// of projectDir, only once. Use it for look-ups that belong together, such as
// those of one turn, and do not change the Config that it gives.
func (h Home) At(projectDir string) Home {
	fresh := Home{Dir: h.Dir}
	h.at = &snapshot{
		dir:     projectDir,
		project: sync.OnceValues(func() (string, bool) { return fresh.project(projectDir) }),
	}
	h.at.settings = sync.OnceValues(func() (*Config, error) { return h.loadFor(projectDir) })
	return h
}

// project returns the root of the project that dir is in, or "".
func (h Home) project(dir string) (root string, trusted bool) {
	if h.at != nil && h.at.dir == dir {
		return h.at.project()
	}
	root = projectRoot(dir)
	return root, root != "" && h.trusts(realPath(root))
}
