package config

import (
	"io/fs"
	"path/filepath"
)

// FilesIn lists the files in and below a folder. It skips other people's code, and hidden
// folders but for those that hold chains. With an error, the list has what came before it.
func FilesIn(folder string) (paths []string, _ error) {
	root := folder + string(filepath.Separator) // so that a link to a folder is followed
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == root:
			return err
		case !entry.IsDir():
			paths = append(paths, path)
		case holdsNoChains(entry.Name()):
			return filepath.SkipDir
		}
		return nil
	})
	return paths, err
}

func holdsNoChains(folder string) bool {
	return folder == "node_modules" || folder == "vendor" || folder[0] == '.' && folder != ".catena" && folder != ".contenox"
}

// ShortPath shortens a path that is inside dir.
func ShortPath(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
